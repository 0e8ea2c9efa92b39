#pragma once

#include <algorithm>
#include <vector>

namespace laptime::detail {

inline double median_or_zero(std::vector<double> values) {
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  return values[(values.size() - 1) / 2] / 2 + values[values.size() / 2] / 2;
}

}  // namespace laptime::detail
