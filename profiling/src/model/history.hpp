#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime::detail {

/// Adds `more` to `sum`, widening the intervals until both fit in History::most_intervals.
/// Both must keep the rules that History states for its members.
void add_history(History& sum, const History& more);

}  // namespace laptime::detail
