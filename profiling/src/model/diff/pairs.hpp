#pragma once

#include <functional>
#include <laptime/profiling/diff.hpp>

namespace laptime::detail {

struct TimedRun {
  Profile profile;  ///< It may have no executors.
  double wall_ms = 0;
};

struct PairPlan {
  /// Runs the program before the change (side 0) or after it (side 1).
  std::function<TimedRun(std::size_t side)> run;
  std::function<double()> seconds_passed;
  double max_seconds = 0;
  std::uint32_t seed = 0;  ///< For the order within each pair.
  /// Told the number of pairs after each, and the comparison so far whenever one is made.
  std::function<void(std::size_t pairs, const Diff* so_far)> on_progress{};
};

/// Warms both sides up, then runs them in pairs until the verdict is clear or another pair would
/// not fit into the time. Throws what `plan.run` and compare() throw.
LAPTIME_EXPORT Diff compare_in_pairs(const PairPlan& plan, const DiffOptions& options);

}  // namespace laptime::detail
