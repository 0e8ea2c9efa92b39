#include "gpu_runtime/event_clock.hpp"

#include <atomic>
#include <utility>

namespace laptime::detail::LAPTIME_VENDOR {
namespace {

using Status = ClockStatus::Code;

constexpr ClockStatus error_pending{
    Status::declined, "",
    "the application has a HIP error pending, which any call would erase before HIP 7"};
constexpr ClockStatus stream_may_be_gone{
    Status::declined, "",
    "HIP cannot read events whose stream may have been destroyed; call close() first"};
constexpr ClockStatus stream_of_other_thread{
    Status::declined, "", "HIP can read a per-thread stream's events only on that thread"};

ClockStatus status_of(Result result) noexcept {
  if (result.ok()) return {};
  if (result.code == LAPTIME_GPU(ErrorNotReady)) return {Status::pending};
  return {Status::failed, result.call, LAPTIME_GPU(GetErrorString)(result.code)};
}

EventHandle handle_of(DeviceClock::Event event) noexcept { return static_cast<EventHandle>(event); }

/// The scope of the read_batch() that this thread is in.
thread_local CallScope* batch_scope = nullptr;

class EventClock final : public DeviceClock {
 public:
  explicit EventClock(const StreamSite& site) : site_(site) {}

  ClockStatus create(Event& event) noexcept override {
    CallScope scope;
    const ClockStatus status = enter(scope);
    return status.ok() ? replace(scope, event) : status;
  }

  void destroy(const Event* events, std::size_t count) noexcept override {
    site_.release([&](CallScope& scope) {
      for (std::size_t index = 0; index < count; ++index) {
        scope.note(LAPTIME_GPU_CALL(EventDestroy, handle_of(events[index])));
      }
    });
  }

  ClockStatus record(Event& event, bool in_flight) noexcept override {
    CallScope scope;
    ClockStatus status = enter(scope);
    if (status.ok()) status = capture_status(scope);
    // HIP documents recording a pending event again as undefined.
    if (status.ok() && is_hip && in_flight) status = replace(scope, event);
    if (!status.ok()) return status;
    return status_of(scope.note(LAPTIME_GPU_CALL(EventRecord, handle_of(event), site_.stream)));
  }

  ClockStatus query(Event event) noexcept override {
    return status_of(batch_scope->note(LAPTIME_GPU_CALL(EventQuery, handle_of(event))));
  }

  ClockStatus wait(Event event) noexcept override {
    return status_of(batch_scope->note(LAPTIME_GPU_CALL(EventSynchronize, handle_of(event))));
  }

  ClockStatus elapsed(Event start, Event stop, double& milliseconds) noexcept override {
    float span = 0;
    const Result result =
        LAPTIME_GPU_CALL(EventElapsedTime, &span, handle_of(start), handle_of(stop));
    milliseconds = span;
    return status_of(batch_scope->note(result));
  }

  ClockStatus read_batch(const std::function<void()>& reads, bool recorded_here) noexcept override
      try {
    const bool forgotten = stream_forgotten_;
    // A HIP query looks at the stream that the event was recorded on: it must be alive, and known
    // not to be capturing. For another thread's per-thread stream, neither can be checked.
    if (is_hip && forgotten) return stream_may_be_gone;
    if (is_hip && site_.is_per_thread()) {
      if (!recorded_here) return stream_of_other_thread;
      if (site_.would_erase_error(CallScope())) return error_pending;
    }
    ClockStatus status;
    keep_pending_error(site_.calls_erase_errors, [&] {
      CallScope scope;
      status = status_of(scope.select(site_.device));
      if (status.ok() && !forgotten) status = capture_status(scope);
      if (!status.ok()) return;
      const RelaxedCaptureMode relaxed(scope);
      status = status_of(relaxed.result());
      batch_scope = &scope;
      if (status.ok()) reads();
      batch_scope = nullptr;
    });
    return status;
  } catch (const std::exception&) {
    return error_pending;  // No helper thread could be started.
  }

  bool capturing() noexcept override {
    CallScope scope;
    return enter(scope).ok() && capture_status(scope).code == Status::capturing;
  }

  bool stream_per_thread() const noexcept override { return site_.is_per_thread(); }

  void forget_stream() noexcept override {
    stream_forgotten_ = site_.is_borrowed && site_.stream != unambiguous(nullptr);
  }

 private:
  ClockStatus enter(CallScope& scope) const noexcept {
    if (!site_.would_erase_error(scope)) return status_of(scope.select(site_.device));
    const Code pending = scope.pending_error();
    const bool is_fault =
        pending == LAPTIME_GPU(ErrorLaunchFailure) || pending == LAPTIME_GPU(ErrorIllegalAddress);
    return is_fault ? status_of({pending, "an earlier kernel"}) : error_pending;
  }

  ClockStatus capture_status(CallScope& scope) const noexcept {
    auto capture = LAPTIME_GPU(StreamCaptureStatusNone);
    const Result result = scope.note(LAPTIME_GPU_CALL(StreamIsCapturing, site_.stream, &capture));
    // The legacy stream gives this while a blocking stream captures, which a record would ruin.
    if (result.code == LAPTIME_GPU(ErrorStreamCaptureImplicit)) return {Status::capturing};
    if (result.ok() && capture != LAPTIME_GPU(StreamCaptureStatusNone)) return {Status::capturing};
    return status_of(result);
  }

  /// Puts a new event in `event`, and destroys the one that was there.
  static ClockStatus replace(CallScope& scope, Event& event) noexcept {
    const RelaxedCaptureMode relaxed(scope);
    EventHandle created = nullptr;
    Result result = relaxed.result();
    if (result.ok()) result = scope.note(LAPTIME_GPU_CALL(EventCreate, &created));
    if (!result.ok()) return status_of(result);
    if (Event old = std::exchange(event, created)) {
      scope.note(LAPTIME_GPU_CALL(EventDestroy, handle_of(old)));
    }
    return {};
  }

  const StreamSite site_;
  std::atomic<bool> stream_forgotten_{false};
};

}  // namespace

std::unique_ptr<DeviceClock> make_event_clock(const StreamSite& site) {
  return std::make_unique<EventClock>(site);
}

}  // namespace laptime::detail::LAPTIME_VENDOR
