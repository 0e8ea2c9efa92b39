#pragma once

#include "engine/durations.hpp"

namespace laptime::detail {

/// What a region's untimed calls took in all, in the units of their clock.
struct UntimedCalls {
  double calls = 0;
  double total = 0;
  /// How far below and above `total` the truth may lie, judging by the timed calls.
  double below = 0;
  double above = 0;
  /// Further time that long calls may have taken, unless it passed between calls. The regions
  /// around this one can often rule it out. Infinite if nothing else limits it.
  double unexplained = 0;

  void merge(const UntimedCalls& other) noexcept {
    calls += other.calls;
    total += other.total;
    below += other.below;
    above += other.above;
    unexplained += other.unexplained;
  }
};

/// Estimates `calls` untimed calls of one thread from at least two timed ones, and from the gaps
/// between those.
UntimedCalls estimate_untimed(double calls, const DurationSums& timed,
                              const WeightedSamples& samples, const Gaps& gaps);

}  // namespace laptime::detail
