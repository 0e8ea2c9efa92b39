#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime::detail {

/// The processes that recorded a profile, taken together.
struct WholeRun {
  /// Each figure is the largest of any process. `program`, `job` and `ended` list what occurs.
  RunInfo most;
  std::string processes;  ///< Such as "4 ranks"; empty if there is only one.
  std::string ending;     ///< A sentence; empty if all processes exited normally.
  bool ended_by_signal = false;
};

/// Empty if no executor has a `run`.
std::optional<WholeRun> whole_run(const Profile& profile);

/// The wall time in which the main thread had no region open. Each time is a mean over processes.
struct Outside {
  double ms = 0;
  double wall_ms = 0;
  /// How much of it may be explained all the same: by workers, a device, spans or the timer.
  double covered_ms = 0;
  bool estimated = false;
  std::size_t processes = 0;
};

/// Empty unless it is known of all processes that have a wall time.
std::optional<Outside> time_outside_regions(const Profile& profile);

/// Such as "Run of solver, job 12".
std::string describe(const WholeRun& run);

/// The name and the text of each figure that is known, such as "wall time" and "1.20 s".
std::vector<std::pair<std::string, std::string>> figures_of(const WholeRun& run);

/// Of two snapshots of one process, whether the first was taken after the second.
bool is_later(const RunInfo& run, const RunInfo& other);

}  // namespace laptime::detail
