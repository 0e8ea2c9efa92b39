#pragma once

#include <cstddef>
#include <map>

namespace laptime::detail {

/// The values that Student's t exceeds, in one direction, with a given chance.
class CriticalT {
 public:
  explicit CriticalT(double chance) : chance_(chance) {}

  double operator()(std::size_t freedom);

 private:
  double chance_;
  std::map<std::size_t, double> by_freedom_;
};

}  // namespace laptime::detail
