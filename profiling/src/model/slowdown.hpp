#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// The "Slower over time" findings: at most two, on the regions that best explain the time lost.
std::vector<std::string> slowdowns(const Section& section, const ThreadGroup& group);

}  // namespace laptime::detail
