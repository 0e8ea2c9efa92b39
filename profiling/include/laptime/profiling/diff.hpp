#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime {

/// One counter of a region before and after, as means over the runs.
struct CounterChange {
  std::string name;
  double before = 0;
  double after = 0;
  /// The region's time for each unit; empty where a report would give no rate.
  std::optional<double> before_ms_each;
  std::optional<double> after_ms_each;
  bool estimated = false;  ///< One of those times is an estimate.
  bool inherited = false;  ///< In every run, all of the count comes from one child.
};

/// One region before and after. Times and calls are means over the runs, with 0 for a run that
/// lacks the region.
struct RegionChange {
  /// `unknown`: a side has no time for the region, or an estimate with no error bound.
  enum class Kind { unchanged, slower, faster, appeared, went, unknown };

  std::string executor;  ///< Empty for "(all executors)".
  /// Such as "solve > iteration", summed over ranks, or "solve [slowest rank]", which has no calls.
  /// A region on a lane reads "pack @halo", and a span "checkpoint (span)".
  std::string path;
  Kind kind = Kind::unchanged;
  double before_ms = 0;
  double after_ms = 0;
  double before_calls = 0;
  double after_calls = 0;
  /// The smallest change that stands out from run-to-run noise; empty without repeated runs.
  std::optional<double> noise_percent;
  std::vector<CounterChange> counters{};  ///< In order of name.

  /// How much longer the total became; 0 if it was 0.
  double percent() const noexcept { return before_ms > 0 ? 100 * (after_ms / before_ms - 1) : 0; }
};

/// What compare() finds.
struct LAPTIME_EXPORT Diff {
  std::size_t runs_before = 0;
  std::size_t runs_after = 0;
  std::vector<RegionChange> regions;  ///< Largest effect first.
  std::vector<std::string> warnings;

  /// The regions that got slower by more than `percent`.
  std::vector<RegionChange> regressions(double percent) const;
};

/// Compares runs of a program, matching regions by executor label and path.
/// Throws InputError if either side has no run or no region.
LAPTIME_EXPORT Diff compare(const std::vector<Profile>& before, const std::vector<Profile>& after);

/// Writes the changes as a table, at most 100 columns wide.
LAPTIME_EXPORT std::ostream& operator<<(std::ostream& out, const Diff& diff);

}  // namespace laptime
