#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// Sentences on what limits the section, each with its evidence. Weak evidence gives no sentence.
std::vector<std::string> findings(const Section& section);

}  // namespace laptime::detail
