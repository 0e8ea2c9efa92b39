// Runtime: streams and graph capture.

#include <algorithm>
#include <utility>

#include "simulated/runtime.hpp"

namespace laptime::simulated {

Handle Runtime::resolve(Handle stream) {
  constexpr std::uintptr_t legacy = 1;
  constexpr std::uintptr_t per_thread = 2;
  const auto value = reinterpret_cast<std::uintptr_t>(stream);
  ThreadState& thread = this_thread();
  if (value == 0 || (value == legacy && flavor_ == Flavor::cuda))
    return legacy_streams_[thread.device];
  if (value != per_thread) return stream;
  Handle& own = thread.own_streams[thread.device];
  if (own == nullptr) streams_[own = new_handle()].device = thread.device;
  return own;
}

Runtime::Stream& Runtime::stream_of(Handle stream) {
  const auto found = streams_.find(resolve(stream));
  if (found == streams_.end()) die("used a stream that has been destroyed");
  touched_[found->second.device] = true;
  return found->second;
}

Code Runtime::create_stream(Handle& stream, bool is_blocking) {
  return call("StreamCreate", [&] {
    Stream& created = streams_[stream = new_handle()];
    touched_[created.device = this_thread().device] = true;
    created.is_blocking = is_blocking;
    ++created_streams_;
    return success;
  });
}

Code Runtime::destroy_stream(Handle stream) {
  return call("StreamDestroy", [&] {
    if (streams_.erase(stream) == 0) die("destroyed a stream twice");
    --created_streams_;
    return success;
  });
}

/// The legacy stream and the blocking streams of its device wait for each other.
Nanoseconds Runtime::next_start(const Stream& stream) const {
  Nanoseconds start = std::max(now(), stream.busy_until);
  if (!stream.is_blocking) return start;
  if (!stream.is_legacy)
    return std::max(start, streams_.at(legacy_streams_[stream.device]).busy_until);
  for (const auto& [handle, other] : streams_) {
    if (other.device == stream.device && other.is_blocking)
      start = std::max(start, other.busy_until);
  }
  return start;
}

Code Runtime::implicit_capture_conflict(const Stream& stream, bool ruins) {
  if (!stream.is_legacy) return success;
  for (auto& [handle, other] : streams_) {
    if (other.device != stream.device || !other.is_blocking ||
        other.capture() == CaptureStatus::none)
      continue;
    if (ruins) other.ruin_capture();
    return capture_implicit;
  }
  return success;
}

Code Runtime::refuse_if_unsafe() {
  const CaptureMode mode = this_thread().capture_mode;
  if (mode == CaptureMode::relaxed) return success;
  for (auto& [handle, stream] : streams_) {
    const Capture* const capture = stream.captured.capture.get();
    if (capture == nullptr || capture->mode == CaptureMode::relaxed) continue;
    if (capture->thread == std::this_thread::get_id() ||
        (mode == CaptureMode::global && capture->mode == CaptureMode::global)) {
      stream.ruin_capture();
      return capture_unsupported;
    }
  }
  return success;
}

Code Runtime::enqueue(Handle stream, const Job& job, const std::function<void()>& body) {
  Stream& target = stream_of(stream);
  if (target.device != this_thread().device) return invalid_handle;
  if (const Code conflict = implicit_capture_conflict(target, true)) return conflict;
  if (target.capture() == CaptureStatus::invalidated) return capture_invalidated;
  advance(costs.launch);
  if (target.capture() == CaptureStatus::active) {
    Graph& graph = target.captured.capture->graph;
    target.captured.nodes_before.insert(graph.nodes++);
    target.captured.time += job.duration;
    graph.duration = std::max(graph.duration, target.captured.time);
    return success;
  }
  const Nanoseconds start = next_start(target);
  target.busy_until = start + job.duration;
  if (observer != nullptr) {
    const auto number =
        static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(resolve(stream)));
    observer->job_queued(job, target.device, number, start);
  }
  if (body) body();
  return success;
}

Code Runtime::launch(Handle stream, Nanoseconds duration, const std::function<void()>& body,
                     const char* symbol) {
  return call("LaunchKernel", [&] {
    return enqueue(stream, {Job::Kind::kernel, duration, symbol}, body);
  });
}

Code Runtime::launch_graph(Handle stream, const Graph& graph) {
  return call("GraphLaunch", [&] {
    return enqueue(stream, {Job::Kind::kernel, graph.duration, "kernel"}, {});
  });
}

Code Runtime::synchronize_stream(Handle stream) {
  return call("StreamSynchronize", [&] {
    Stream& waited = stream_of(stream);
    if (waited.capture() != CaptureStatus::none) {
      waited.ruin_capture();
      return capture_unsupported;
    }
    if (const Code conflict = implicit_capture_conflict(waited, true)) return conflict;
    advance((waited.is_legacy ? next_start(waited) : waited.busy_until) - now());
    return success;
  });
}

Code Runtime::begin_capture(Handle stream, CaptureMode mode) {
  return call("StreamBeginCapture", [&] {
    Stream& origin = stream_of(stream);
    if (origin.is_legacy) return capture_unsupported;
    origin.captured.capture = std::make_shared<Capture>(
        Capture{resolve(stream), CaptureStatus::active, mode, std::this_thread::get_id(), {}});
    return success;
  });
}

Code Runtime::end_capture(Handle stream, Graph& graph) {
  return call("StreamEndCapture", [&] {
    const CapturePoint end = stream_of(stream).captured;
    if (end.capture == nullptr) return capture_invalidated;
    if (end.capture->origin != resolve(stream)) return capture_unmatched;
    for (auto& [handle, member] : streams_) {
      if (member.captured.capture == end.capture) member.captured = {};
    }
    graph = end.capture->graph;
    if (std::exchange(end.capture->status, CaptureStatus::none) != CaptureStatus::active)
      return capture_invalidated;
    return end.nodes_before.size() == graph.nodes ? success : capture_unjoined;
  });
}

Code Runtime::capture_status(Handle stream, CaptureStatus& status) {
  return call("StreamIsCapturing", [&] {
    const Stream& asked = stream_of(stream);
    const Code conflict = implicit_capture_conflict(asked, false);
    if (conflict == success) status = asked.capture();
    return conflict;
  });
}

CaptureMode Runtime::capture_mode() {
  const std::lock_guard lock(mutex_);
  return this_thread().capture_mode;
}

Code Runtime::exchange_capture_mode(CaptureMode& mode) {
  return call("ThreadExchangeStreamCaptureMode", [&] {
    if (before_mode_changes) before_mode_changes();
    std::swap(mode, this_thread().capture_mode);
    return success;
  });
}

}  // namespace laptime::simulated
