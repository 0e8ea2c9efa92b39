#include "gpu_runtime/event_clock.hpp"

#include <atomic>
#include <cstdint>
#include <mutex>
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
constexpr ClockStatus foreign_lane{Status::declined, "",
                                   "its clock is not one of this executor's runtime and device"};
constexpr ClockStatus executor_closed{Status::declined, "", "the executor has been closed"};
constexpr ClockStatus lane_outside_capture{
    Status::declined, "",
    "the executor's stream is being captured into a graph, but the lane's has not joined the "
    "capture"};
constexpr ClockStatus legacy_in_capture{
    Status::declined, "", "the legacy default stream cannot take part in a graph capture"};

ClockStatus status_of(Result result) noexcept {
  if (result.ok()) return {};
  if (result.code == LAPTIME_GPU(ErrorNotReady)) return {Status::pending};
  return {Status::failed, result.call, LAPTIME_GPU(GetErrorString)(result.code)};
}

/// hipEventDisableSystemFence. The runtime may know it even if the header does not.
constexpr unsigned no_system_fence = 0x20000000;
#ifdef hipEventDisableSystemFence
static_assert(no_system_fence == hipEventDisableSystemFence);
#endif

// HIP cannot tell an event's flags, which are needed to replace it. Its handles are addresses of
// aligned objects, so the lowest bit is free to mark the events that have no fence.
bool is_fenceless(DeviceClock::Event event) noexcept {
  return is_hip && (reinterpret_cast<std::uintptr_t>(event) & 1) != 0;
}

DeviceClock::Event event_of(EventHandle handle, bool fenceless) noexcept {
  return reinterpret_cast<char*>(handle) + (fenceless ? 1 : 0);
}

EventHandle handle_of(DeviceClock::Event event) noexcept {
  return reinterpret_cast<EventHandle>(static_cast<char*>(event) - (is_fenceless(event) ? 1 : 0));
}

/// The scope of the read_batch() that this thread is in.
thread_local CallScope* batch_scope = nullptr;

class EventClock final : public DeviceClock {
 public:
  explicit EventClock(const StreamSite& site) : site_(site) {}

  ClockStatus create(Event& event) noexcept override {
    return create(event, site_.has_fenceless_events);
  }

  ClockStatus create_for_timer(Event& event) noexcept override { return create(event, false); }

  void destroy(const Event* events, std::size_t count) noexcept override {
    site_.release([&](CallScope& scope) {
      const OwnCalls own;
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
    if (status.ok() && is_hip && in_flight) status = replace(scope, event, is_fenceless(event));
    if (!status.ok()) return status;
    const OwnCalls own;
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
      const OwnCalls own;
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

  void forget_stream() noexcept override { stream_forgotten_ = site_.is_borrowed && !is_legacy(); }

  ClockStatus order_after(DeviceClock& other) noexcept override try {
    const auto* const lane = dynamic_cast<const EventClock*>(&other);
    if (lane == nullptr || lane->site_.device != site_.device) return foreign_lane;
    if (lane->site_.stream == site_.stream) return {};
    const std::shared_lock open(site_.gate->mutex);
    if (site_.gate->is_closed) return executor_closed;
    // The helper thread that would keep the error has a per-thread stream of its own.
    const bool is_per_thread = site_.is_per_thread() || lane->site_.is_per_thread();
    if (is_per_thread && site_.would_erase_error(CallScope())) return error_pending;
    ClockStatus status;
    keep_pending_error(site_.calls_erase_errors, [&] {
      CallScope scope;
      status = status_of(scope.select(site_.device));
      if (status.ok()) status = check_captures_allow_wait(scope, *lane);
      if (status.ok()) status = status_of(queue_wait(scope, lane->site_.stream));
    });
    return status;
  } catch (const std::exception&) {
    return error_pending;  // No helper thread could be started.
  }

 private:
  bool is_legacy() const noexcept { return site_.stream == unambiguous(nullptr); }

  ClockStatus create(Event& event, bool fenceless) noexcept {
    CallScope scope;
    const ClockStatus status = enter(scope);
    return status.ok() ? replace(scope, event, fenceless) : status;
  }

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

  /// Refuses the waits that the runtime would answer by ruining the application's capture, or that
  /// HIP would leave out of the graph without a word. A stream that is not being captured may wait
  /// for one that is: it then joins the capture.
  ClockStatus check_captures_allow_wait(CallScope& scope, const EventClock& lane) const noexcept {
    const ClockStatus own = capture_status(scope);
    if (own.code == Status::failed) return own;
    const ClockStatus lanes = lane.capture_status(scope);
    if (lanes.code == Status::failed) return lanes;
    if (own.ok() && lanes.ok()) return {};
    if (is_legacy() || lane.is_legacy()) return legacy_in_capture;
    return lanes.ok() ? lane_outside_capture : ClockStatus{};
  }

  /// Each wait has an event of its own, so threads share nothing. The runtime keeps what the wait
  /// needs after the event has been destroyed.
  Result queue_wait(CallScope& scope, Stream awaited) const noexcept {
    const RelaxedCaptureMode relaxed(scope);
    if (!relaxed.result().ok()) return relaxed.result();
    const OwnCalls own;
    EventHandle reached = nullptr;
    Result result = scope.note(
        LAPTIME_GPU_CALL(EventCreateWithFlags, &reached, LAPTIME_GPU(EventDisableTiming)));
    if (!result.ok()) return result;
    result = scope.note(LAPTIME_GPU_CALL(EventRecord, reached, awaited));
    if (result.ok())
      result = scope.note(LAPTIME_GPU_CALL(StreamWaitEvent, site_.stream, reached, 0));
    scope.note(LAPTIME_GPU_CALL(EventDestroy, reached));
    return result;
  }

  /// Puts a new event in `event`, and destroys the one that was there.
  static ClockStatus replace(CallScope& scope, Event& event, bool fenceless) noexcept {
    const RelaxedCaptureMode relaxed(scope);
    const OwnCalls own;
    EventHandle created = nullptr;
    Result result = relaxed.result();
    if (result.ok()) {
      result =
          scope.note(fenceless ? LAPTIME_GPU_CALL(EventCreateWithFlags, &created, no_system_fence)
                               : LAPTIME_GPU_CALL(EventCreate, &created));
    }
    if (!result.ok()) return status_of(result);
    if (Event old = std::exchange(event, event_of(created, fenceless))) {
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
