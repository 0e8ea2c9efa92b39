// Runtime: events.

#include <algorithm>
#include <utility>

#include "simulated/runtime.hpp"

namespace laptime::simulated {

Runtime::Event& Runtime::event_of(Handle event) {
  const auto found = events_.find(event);
  if (found == events_.end()) die("used an event that has been destroyed");
  return found->second;
}

int Runtime::device_of_events() {
  const std::lock_guard lock(mutex_);
  const int device = events_.empty() ? -1 : events_.begin()->second.device;
  for (const auto& [handle, event] : events_) {
    if (event.device != device) return -1;
  }
  return device;
}

std::size_t Runtime::live_fenceless_events() {
  const std::lock_guard lock(mutex_);
  std::size_t count = 0;
  for (const auto& [handle, event] : events_) count += (event.flags & disable_system_fence) != 0;
  return count;
}

void Runtime::falsify_next_elapsed(float milliseconds) {
  const std::lock_guard lock(mutex_);
  false_elapsed_ = milliseconds;
}

Code Runtime::create_event(Handle& event, unsigned flags) {
  return call("EventCreate", [&] {
    unsigned known = blocking_sync | disable_timing;
    if (flavor_ != Flavor::cuda && hip_version >= 50'600'000) known |= disable_system_fence;
    if ((flags & ~known) != 0) return invalid_value;
    Event& created = events_[event = new_handle()];
    touched_[created.device = this_thread().device] = true;
    created.flags = flags;
    return success;
  });
}

Code Runtime::destroy_event(Handle event) {
  const std::lock_guard lock(mutex_);
  if (events_.erase(event) == 0) die("destroyed an event twice");
  return call("EventDestroy", [] { return success; });
}

Code Runtime::record(Handle event, Handle stream) {
  return call("EventRecord", [&] {
    Event& recorded = event_of(event);
    Stream& target = stream_of(stream);
    if (recorded.device != target.device) return invalid_handle;
    if (const Code conflict = implicit_capture_conflict(target, true)) return conflict;
    if (flavor_ != Flavor::cuda && recorded.completes_at > now())
      die("recorded a pending HIP event again");
    if (target.capture() == CaptureStatus::invalidated) return capture_invalidated;
    advance(costs.record);
    recorded.stream = resolve(stream);
    // Inside a capture the old timestamp stays, as it does on HIP.
    recorded.captured = target.captured;
    if (target.capture() == CaptureStatus::none) {
      recorded.completes_at = target.busy_until = next_start(target) + costs.record_on_device;
    }
    return success;
  });
}

/// As on CUDA. HIP lets some of these mistakes pass, and then leaves the wait out of the graph.
Code Runtime::wait_event(Handle stream, Handle event, unsigned flags) {
  return call("StreamWaitEvent", [&] {
    if (flags != 0) return invalid_value;
    const Event& awaited = event_of(event);
    Stream& waiting = stream_of(stream);
    if (const Code conflict = implicit_capture_conflict(waiting, true)) return conflict;
    if (waiting.capture() == CaptureStatus::invalidated) return capture_invalidated;
    const std::shared_ptr<Capture>& capture = awaited.captured.capture;
    if (waiting.capture() == CaptureStatus::active && waiting.captured.capture != capture) {
      waiting.ruin_capture();
      return capture == nullptr ? capture_isolation : capture_merge;
    }
    if (capture == nullptr) {
      waiting.busy_until = std::max(next_start(waiting), awaited.completes_at.value_or(0));
      return success;
    }
    if (capture->status != CaptureStatus::active) return invalid_value;
    if (waiting.is_legacy) {
      capture->status = CaptureStatus::invalidated;
      return capture_implicit;
    }
    CapturePoint& point = waiting.captured;
    point.capture = capture;
    point.nodes_before.insert(awaited.captured.nodes_before.begin(),
                              awaited.captured.nodes_before.end());
    point.time = std::max(point.time, awaited.captured.time);
    return success;
  });
}

Code Runtime::check_readable(const Event& event) {
  const auto stream = streams_.find(event.stream);
  if (flavor_ != Flavor::cuda && event.stream != nullptr && stream == streams_.end()) {
    die("queried a HIP event whose stream has been destroyed");
  }
  const bool is_capturing =
      stream != streams_.end() && stream->second.capture() != CaptureStatus::none;
  const bool is_captured = event.captured.capture != nullptr;
  if (is_capturing && (is_captured || flavor_ == Flavor::hip6)) {
    stream->second.ruin_capture();
    return captured_event;
  }
  return is_captured ? invalid_value : refuse_if_unsafe();
}

Code Runtime::query(Handle event) {
  return call("EventQuery", [&] {
    advance(costs.read);
    if (const Code refusal = check_readable(event_of(event))) return refusal;
    return event_of(event).completes_at > now() ? not_ready : success;
  });
}

Code Runtime::synchronize_event(Handle event) {
  if (while_waiting) while_waiting();
  return call("EventSynchronize", [&] {
    if (const Code refusal = check_readable(event_of(event))) return refusal;
    advance(event_of(event).completes_at.value_or(0) - now());
    return success;
  });
}

Code Runtime::elapsed(float& milliseconds, Handle start, Handle stop) {
  return call("EventElapsedTime", [&] {
    advance(costs.read);
    const Event& from = event_of(start);
    const Event& to = event_of(stop);
    if (!from.completes_at || !to.completes_at || from.device != to.device) return invalid_handle;
    if (((from.flags | to.flags) & disable_timing) != 0) return invalid_handle;
    if (from.completes_at > now() || to.completes_at > now()) return not_ready;
    const double span = 1e-6 * static_cast<double>(*to.completes_at - *from.completes_at);
    milliseconds = std::exchange(false_elapsed_, std::nullopt)
                       .value_or(static_cast<float>(span * (1 + costs.device_clock_drift)));
    return success;
  });
}

}  // namespace laptime::simulated
