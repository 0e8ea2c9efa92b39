#pragma once

#include "model/name_sums.hpp"

namespace laptime::detail {

/// The paragraphs that open a section, ahead of its findings: how long its regions take, where most
/// of that time goes and how far the hottest name is from its limit. There is one for each group
/// of threads that matters and one for the busiest lane, and none if there are no regions.
std::vector<std::string> answer(const Section& section);

/// The same for a caller that already has each group's names, with all rows and shapes summed.
std::vector<std::string> answer(const Section& section,
                                const std::vector<std::vector<NameSum>>& names_by_group);

}  // namespace laptime::detail
