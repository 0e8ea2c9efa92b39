#pragma once

#include <deque>
#include <laptime/profiling/activity.hpp>

namespace laptime::detail {

/// Flags the calls that say nothing about the application: mere questions to the runtime, and
/// what the profiler and the tracer do for themselves. `records` are in order of their start.
void flag_housekeeping(std::deque<ActivityRecord>& records);

}  // namespace laptime::detail
