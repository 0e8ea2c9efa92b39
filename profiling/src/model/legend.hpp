#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// The base of each percentage, the marks that occur in the section, and the profiler's own cost.
std::vector<std::string> legend(const Section& section);

}  // namespace laptime::detail
