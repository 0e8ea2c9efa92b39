#include "gpu/stream_clock.hpp"

#include <algorithm>

namespace laptime::attach::gpu {
namespace {

constexpr ClockStatus declined(const char* reason) {
  return {ClockStatus::Code::declined, "", reason};
}

std::atomic<bool> are_all_events_gone{false};
__thread StreamClock::Draining* draining = nullptr;

void end_stall() noexcept {
  if (StreamClock::is_stalled.load(std::memory_order_relaxed)) StreamClock::is_stalled = false;
}

}  // namespace

StreamClock::Draining::Draining(const std::vector<StreamClock*>& clocks) noexcept
    : clocks_(clocks) {
  for (StreamClock* clock : clocks_) ++clock->drainings_;
  draining = this;
}

StreamClock::Draining::~Draining() {
  draining = nullptr;
  for (StreamClock* clock : clocks_) --clock->drainings_;
}

std::uint64_t StreamClock::Draining::progress() const noexcept {
  std::uint64_t sum = 0;
  for (const StreamClock* clock : clocks_) sum += clock->spans_read_;
  return sum;
}

bool StreamClock::Draining::includes(const StreamClock& clock) const noexcept {
  return std::find(clocks_.begin(), clocks_.end(), &clock) != clocks_.end();
}

void StreamClock::note_all_events_gone() noexcept { are_all_events_gone = true; }

template <class Calls>
ClockStatus StreamClock::visit(Calls calls) const noexcept {
  if (are_events_gone_ || are_all_events_gone) {
    return declined("the program may have destroyed their events' context");
  }
  const ProgramRuntime::Visit visiting(place_);
  return visiting.status().ok() ? calls() : visiting.status();
}

/// Outside the relaxed mode, even reading an unrelated event ruins a capture on any thread.
template <class Calls>
ClockStatus StreamClock::despite_captures(Calls calls) const noexcept {
  int mode = ProgramRuntime::relaxed_mode;
  const ClockStatus relaxed = runtime_.call(runtime_.exchange_capture_mode, &mode);
  if (!relaxed.ok()) return relaxed;
  const ClockStatus status = calls();
  const ClockStatus restored = runtime_.call(runtime_.exchange_capture_mode, &mode);
  return status.ok() ? restored : status;
}

ClockStatus StreamClock::check_stream() const noexcept {
  if (is_stream_gone_) return declined("the program destroyed their stream");
  return runtime_.capture_status(place_.stream);
}

ClockStatus StreamClock::replace(Event& event) const noexcept {
  return despite_captures([&] {
    Event created = nullptr;
    const ClockStatus status = runtime_.call(runtime_.create_event, &created, 0U);
    Event old = status.ok() ? std::exchange(event, created) : nullptr;
    return old != nullptr ? runtime_.call(runtime_.destroy_event, old) : status;
  });
}

ClockStatus StreamClock::create(Event& event) noexcept {
  return visit([&] { return replace(event); });
}

void StreamClock::destroy(const Event* events, std::size_t count) noexcept {
  visit([&] {
    return despite_captures([&] {
      // Nothing can be done about one that fails.
      for (std::size_t index = 0; index < count; ++index) runtime_.destroy_event(events[index]);
      return ClockStatus{};
    });
  });
}

ClockStatus StreamClock::record(Event& event, bool in_flight) noexcept {
  if (drainings_ > 0 && draining == nullptr) {
    return declined("another thread was ending their stream, context or process");
  }
  end_stall();
  return visit([&] {
    // HIP's events and default streams are those of the current device.
    if (is_hip() && !runtime_.may_be_current(place_)) {
      return declined("their thread had moved to another device");
    }
    ClockStatus status = check_stream();
    // HIP documents recording a pending event again as undefined.
    if (status.ok() && is_hip() && in_flight) status = replace(event);
    return status.ok() ? runtime_.call(runtime_.record_event, event, place_.stream) : status;
  });
}

ClockStatus StreamClock::query(Event event) noexcept {
  return runtime_.call(runtime_.query_event, event);
}

ClockStatus StreamClock::wait(Event event) noexcept {
  const ClockStatus status = query(event);
  if (draining != nullptr && status.code == ClockStatus::Code::pending) draining->is_behind_ = true;
  return status;
}

ClockStatus StreamClock::elapsed(Event start, Event stop, double& milliseconds) noexcept {
  float span = 0;
  const ClockStatus status = runtime_.call(runtime_.elapsed_time, &span, start, stop);
  milliseconds = span;
  if (status.ok()) {
    ++spans_read_;
    end_stall();
  }
  return status;
}

ClockStatus StreamClock::read_batch(const std::function<void()>& reads,
                                    bool recorded_here) noexcept {
  if (draining != nullptr && !draining->includes(*this)) return {ClockStatus::Code::pending};
  // On HIP a read would ruin a capture that the events' own thread is just beginning.
  if (is_reading_early && is_hip() && !recorded_here) return {ClockStatus::Code::pending};
  return visit([&] {
    // HIP looks at an event's stream, which must be alive and not be capturing.
    if (is_hip() && place_.is_per_thread() && !recorded_here) {
      return declined("HIP can read a per-thread stream's events only on that thread");
    }
    const ClockStatus status = is_hip() ? check_stream() : ClockStatus{};
    if (!status.ok()) return status;
    return despite_captures([&] {
      reads();
      return ClockStatus{};
    });
  });
}

bool StreamClock::capturing() noexcept {
  return visit([&] { return check_stream(); }).code == ClockStatus::Code::capturing;
}

}  // namespace laptime::attach::gpu
