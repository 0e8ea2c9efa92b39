#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime {

/// What a comparison shows, of one region or of all.
enum class DiffVerdict {
  passed,       ///< Repeated runs show that any slowdown is within the threshold.
  regressed,    ///< A slowdown stands out from the noise, and exceeds the threshold.
  inconclusive  ///< Neither is shown.
};

LAPTIME_EXPORT const char* to_string(DiffVerdict verdict) noexcept;

struct DiffOptions {
  double threshold_percent = 5;  ///< How much slower a region may get.
  std::string filter{};          ///< Compares only the regions whose path contains this.
  /// Smaller changes do not count. The default is 0.1% of the run; and if the run got faster, no
  /// region regresses by less than both a tenth of that gain and 1% of the run.
  std::optional<double> min_ms{};
  /// What to call the runs, in their order. The default is "run 1 before" and so on.
  std::vector<std::string> names_before{};
  std::vector<std::string> names_after{};
};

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

/// One region before and after. Times and calls are means over the runs that are no outliers, with
/// 0 for a run that lacks the region.
struct RegionChange {
  /// `unchanged`: no change stands out; `verdict` says whether noise could hide one.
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
  DiffVerdict verdict = DiffVerdict::inconclusive;
  /// The largest slowdown that the runs leave plausible; empty without repeated runs.
  std::optional<double> at_most_percent{};
  std::string short_path{};  ///< As tables show it, with long names shortened; empty if the same.

  /// How much longer the total became; 0 if it was 0.
  double percent() const noexcept { return before_ms > 0 ? 100 * (after_ms / before_ms - 1) : 0; }
};

/// A run that is far from its repeats, with the region in which it is furthest.
struct OutlierRun {
  std::string run;
  std::string path;  ///< With long names shortened.
  double ms = 0;
  double usual_ms = 0;
  std::size_t regions = 0;  ///< From how many regions' figures it was left out.
};

/// What compare() finds.
struct LAPTIME_EXPORT Diff {
  std::size_t runs_before = 0;
  std::size_t runs_after = 0;
  std::vector<RegionChange> regions;  ///< Largest effect first.
  std::vector<std::string> warnings;
  DiffVerdict verdict = DiffVerdict::inconclusive;
  std::vector<std::string> reasons{};  ///< For the verdict, the weightiest first.
  double threshold_percent = 0;
  std::vector<OutlierRun> outliers{};  ///< Furthest first.
  bool paired = false;                 ///< The runs were taken and compared in pairs.

  /// The regions that got slower by more than `percent`, whatever the verdict.
  std::vector<RegionChange> regressions(double percent) const;
};

/// Compares runs of a program, matching regions by executor label and path.
/// Throws InputError if either side has no run or no region.
LAPTIME_EXPORT Diff compare(const std::vector<Profile>& before, const std::vector<Profile>& after);

/// Also throws InputError for a negative threshold or floor, or a filter that matches nothing.
LAPTIME_EXPORT Diff compare(const std::vector<Profile>& before, const std::vector<Profile>& after,
                            const DiffOptions& options);

/// Writes the changes as a table and then the verdict, at most 100 columns wide.
LAPTIME_EXPORT std::ostream& operator<<(std::ostream& out, const Diff& diff);

}  // namespace laptime
