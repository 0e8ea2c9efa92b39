#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// Whether the filter's text ends within each row's own name, and not within an outer one's. If no
/// path holds the text, it is taken as names between ">" or "/", with any levels between them.
std::vector<bool> matching_rows(const Section& section, const std::string& filter);

}  // namespace laptime::detail
