#pragma once

#include <vector>

#include "engine/timeline_log.hpp"

namespace laptime::detail {

/// Fills in the device times of one stream in `spans` (one thread's, in opening order, at
/// `depths`).
///
/// Events give only differences, on a clock that drifts against the host's. What ties the two is
/// that no event completes before it was recorded, and that one on an idle stream completes at
/// once. No span in the result starts before its launch, and children lie inside their parents.
void place_on_host_clock(const TimelineLog::Track& track, const std::vector<std::uint32_t>& depths,
                         std::vector<Timeline::Span>& spans);

}  // namespace laptime::detail
