#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// The base of each percentage, the marks that occur in the section, and the profiler's own cost.
std::vector<std::string> legend(const Section& section);

/// The same with only the marks of some rows explained.
std::vector<std::string> legend(const Section& section, const std::vector<const Row*>& shown);

}  // namespace laptime::detail
