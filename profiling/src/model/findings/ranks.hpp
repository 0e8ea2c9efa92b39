#pragma once

#include "model/findings/evidence.hpp"

namespace laptime::detail {

/// Findings on the ranks that hold up the others.
std::vector<std::string> slow_ranks(const Section& section, const ThreadGroup& group);

}  // namespace laptime::detail
