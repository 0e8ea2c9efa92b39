#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime::detail {

/// When the interval at `index` begins, in milliseconds since the run started.
inline double start_of(const History& history, std::size_t index) {
  return history.begin_ms + static_cast<double>(index) * history.interval_ms;
}

/// 0 if none of the interval's calls was timed on that clock.
inline double time_in(const History::Interval& interval, bool on_device) {
  return on_device ? interval.device_ms.value_or(0) : interval.host_ms;
}

/// Adds `more` to `sum`, widening the intervals until both fit in History::most_intervals.
/// Both must keep the rules that History states for its members. Where calls without a device
/// time join an interval that has one, that time is scaled up to stand for them too.
void add_history(History& sum, const History& more);

}  // namespace laptime::detail
