#pragma once

#include <laptime/profiling/profile.hpp>

#include "engine/tally.hpp"

namespace laptime::detail {

/// Turns counts into regions: scales up what was not timed, keeps children within their parents,
/// and derives self times and inclusive work.
std::vector<Region> estimate_regions(Tally tally, const std::vector<std::string>& lane_names,
                                     double ms_per_tick);

/// The figures of calls that were all timed.
Times times_of(const Tally::Clock& clock, double ms_per_unit);

}  // namespace laptime::detail
