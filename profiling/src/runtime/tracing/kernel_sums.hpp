#pragma once

#include <functional>
#include <laptime/profiling/profiler.hpp>

#include "runtime/tracing/call_tags.hpp"
#include "runtime/tracing/tracer.hpp"

namespace laptime::detail {
struct SnapshotRequest;
}

/// What ProfilingOptions::kernels records. Each path of regions has a tag, which the tracer gives
/// back with the device work that was launched there. That work is summed as it arrives.
namespace laptime::detail::kernel_sums {

// For whoever owns a profiler.

/// Lets `profiler` record kernels. Call it before that is shared. `start` throws
/// TracingUnavailable.
LAPTIME_EXPORT void offer_tracer(Profiler& profiler,
                                 std::function<std::unique_ptr<Tracer>()> start);

// For the tracer, on any thread.

/// Work without times, or past the memory, counts as lost.
LAPTIME_EXPORT void add(CallTag tag, const ActivityRecord& work) noexcept;
/// For records of which it is not known whose they were.
LAPTIME_EXPORT void count_lost(std::uint64_t records) noexcept;
/// Waits for the finished regions and takes their records, while the tracer can still be called.
LAPTIME_EXPORT void read_at_exit() noexcept;

// For the runtime.

/// A failure becomes a warning.
void start_recording(const std::shared_ptr<ProfilerState>& profiler);
/// What was recorded stays.
void stop_recording(ProfilerState& profiler);
bool is_recording(const ProfilerState& profiler) noexcept;
void reset(const ProfilerState& profiler) noexcept;
void remove(const ProfilerState& profiler) noexcept;
void restart_in_child() noexcept;

/// Tags the thread's later calls with its innermost region that records kernels.
void follow_thread(bool has_just_opened = false) noexcept;

/// The profiler's snapshot, with its kernels.
ExecutorProfile snapshot(ProfilerState& profiler, const SnapshotRequest& request);

}  // namespace laptime::detail::kernel_sums
