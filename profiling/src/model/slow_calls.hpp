#pragma once

#include <laptime/profiling/profile.hpp>

/// Single calls that took far longer than the others of their region.
namespace laptime::detail {

/// The first calls that took far longer than the later ones on their executor.
struct ColdStarts {
  std::size_t executors = 0;
  double first_ms = 0;  ///< Summed over those executors, like median_ms.
  double median_ms = 0;

  /// Counts one executor's first call of `region`, if it was such a call.
  void add(const Region& region, const Times& times);
};

/// The longest call that was not a first one and that is far from nearly all on its executor.
struct Outlier {
  double ms = 0;
  double median_ms = 0;
  int rank = 0;
  double lost_ms = 0;  ///< What it and any like it took beyond the median.
  bool is_alone = true;
};

/// Up to three calls after the first that took far longer than the others, and lost more than they
/// did. More of them are a part of the region's work.
Outlier late_outlier_of(const Region& region, const Times& times, int rank);

}  // namespace laptime::detail
