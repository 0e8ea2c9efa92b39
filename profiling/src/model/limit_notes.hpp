#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// Adds the notes that explain a section's Peak column, and say where its figures are in doubt.
void add_limit_notes(std::vector<std::string>& notes, const Section& section,
                     const std::vector<const Row*>& shown);

}  // namespace laptime::detail
