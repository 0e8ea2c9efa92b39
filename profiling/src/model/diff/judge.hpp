#pragma once

#include <laptime/profiling/diff.hpp>

#include "model/diff/matching.hpp"

/// Gives each region its verdict.
namespace laptime::detail {

/// Smaller changes are called unchanged, however steady the runs.
inline constexpr double least_change_percent = 1;

/// How the runs were taken, and how strictly they are to be tested.
struct Scrutiny {
  bool paired = false;
  /// The part of the chance of a wrong verdict that this look at the runs may use up.
  double share_of_risk = 1;
};

struct VanishedRegion {
  std::string path;
  std::size_t runs = 0;  ///< How many of the runs after lack it.
};

struct Judgement {
  std::vector<RegionChange> regions;  ///< Largest effect first.
  std::vector<OutlierRun> outliers;
  /// The regions that went, if they were so large a part of the run that the rest proves nothing.
  std::vector<VanishedRegion> vanished;
  /// The regions whose figures are those of the fastest runs.
  std::vector<std::string> from_fastest;
  /// Whether further runs would hardly change a verdict: one region is slower by clearly more than
  /// the threshold, or noise leaves none in doubt.
  bool is_settled = false;
};

/// Such as "solve > spmv", or "gpu: solve > spmv".
std::string labelled_path(const std::string& executor, const std::string& path);

inline const std::string& shown_path(const RegionChange& change) {
  return change.short_path.empty() ? change.path : change.short_path;
}

/// The name that the options give to a run, or its default.
std::string run_name(const DiffOptions& options, std::size_t side, std::size_t run);

/// Throws InputError if the filter matches nothing.
Judgement judge_regions(const Matches& matches, const DiffOptions& options, Scrutiny scrutiny);

}  // namespace laptime::detail
