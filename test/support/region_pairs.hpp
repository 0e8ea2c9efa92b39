#pragma once

#include "support/checks.hpp"

namespace laptime::test {

/// Visits the regions at the same place in two trees of one shape.
template <class Visit>
void for_each_pair(const std::vector<Region>& left, const std::vector<Region>& right,
                   const Visit& visit) {
  for (std::size_t index = 0; index < left.size(); ++index) {
    SCOPED_TRACE(left[index].name);
    visit(left[index], right.at(index));
    for_each_pair(left[index].children, right[index].children, visit);
  }
}

}  // namespace laptime::test
