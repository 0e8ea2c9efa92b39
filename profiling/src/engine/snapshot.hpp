#pragma once

#include <laptime/profiling/profiler.hpp>

#include "engine/recorder.hpp"
#include "engine/span_table.hpp"
#include "engine/timer.hpp"

namespace laptime::detail {

/// What a snapshot says of its profiler as a whole.
struct ProfilerSettings {
  Identity identity;
  HardwareLimits hardware;
  ProfilingOptions options;
  bool is_asynchronous = false;
  bool stream_per_thread = false;
  std::uint64_t resets = 0;
  std::vector<std::string> warnings{};  ///< Those that the profiler's owner has added.
};

/// What earlier snapshots of one profiler copied. It stands in for a thread that stays locked, and
/// its memory is used again, which shortens the time for which each thread is held up.
struct EarlierCopies {
  std::uint64_t resets = 0;
  std::vector<ThreadCopy> threads;
};

struct SnapshotRequest {
  bool with_timeline = true;
  bool has_read_device = true;  ///< Whether read_pending() came just before.
  Patience patience;
  EarlierCopies* earlier = nullptr;
};

/// Called once the threads have been copied, as they may add lanes until then.
using LaneNames = std::function<std::vector<std::string>()>;

/// Merges the threads' regions by path, and words the warnings.
ExecutorProfile take_snapshot(const ProfilerSettings& settings,
                              const std::vector<std::shared_ptr<Recorder>>& recorders, Timer& timer,
                              const LaneNames& lane_names, const SnapshotRequest& request);

void add_spans(ExecutorProfile& profile, SpanTable& table, const Patience& patience);

}  // namespace laptime::detail
