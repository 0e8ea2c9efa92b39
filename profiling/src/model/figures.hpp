#pragma once

#include <cmath>
#include <laptime/profiling/profile.hpp>

/// Which figures of a Times say something.
namespace laptime::detail {

/// Whether a per-call figure is known. A call that really read 0 is in the histogram.
inline bool is_known(const Times& times, double ms) {
  return ms > 0 || (!times.histogram.empty() && times.histogram.front().ms == 0);
}

/// An estimate that may be off by any amount.
inline bool is_unbounded(const Times& times) { return std::isinf(times.error_ms); }

inline bool has_unbounded_total(const Region& region) {
  return is_unbounded(region.host) || (region.device && is_unbounded(*region.device));
}

/// No estimate is exact, so a bound of 0 on one means that none was given.
inline bool has_error_figure(const Times& times) {
  return !is_unbounded(times) && (times.error_ms > 0 || !times.estimated);
}

}  // namespace laptime::detail
