#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// Sets each row's rates, where they would be true, and flags spans near the clock's resolution.
void add_rates(Section& section);

/// "87%", ">peak", "/thread" or nothing, with " c" where the data may fit in the cache.
std::string describe_limit(const Rates& rates);

}  // namespace laptime::detail
