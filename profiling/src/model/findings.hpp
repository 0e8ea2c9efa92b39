#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// Plain sentences on what limits the section, each with its evidence. None where that is weak.
std::vector<std::string> findings(const Section& section);

}  // namespace laptime::detail
