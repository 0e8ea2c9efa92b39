#pragma once

#include <algorithm>
#include <laptime/profiling/profile.hpp>
#include <vector>

namespace laptime::detail {

/// Takes the best of a memory probe's repetitions for the peak. It is in doubt if another was much
/// slower, or if the probe is known to have been `disturbed` throughout.
inline void set_bandwidth(HardwareLimits& limits, const std::vector<double>& repetitions_gbs,
                          bool disturbed = false) {
  constexpr double lowest_steady_part = 0.7;
  const auto [low, best] = std::minmax_element(repetitions_gbs.begin(), repetitions_gbs.end());
  limits.bandwidth_gbs = *best;
  limits.unsteady_low_gbs = disturbed || *low < lowest_steady_part * *best ? *low : 0;
}

}  // namespace laptime::detail
