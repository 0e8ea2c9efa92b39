#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime::detail {

/// Sorts the bins and joins those that agree to three digits, which bounds their number.
void normalize(std::vector<HistogramBin>& histogram);

/// Adds `more` to a normalized `histogram`, which stays so.
void add_bins(std::vector<HistogramBin>& histogram, const std::vector<HistogramBin>& more);

/// Sets the median and the 99th percentile from the histogram, within the minimum and maximum.
void set_percentiles(Times& times);

}  // namespace laptime::detail
