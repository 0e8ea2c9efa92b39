#pragma once

#include "engine/host_clock.hpp"

namespace laptime::detail {

/// Where a region stands in the overhead budget's sampling.
struct SamplingState {
  std::uint32_t skip_later = 0;  ///< Untimed calls from the next look at the clock to a timed one.
  float period = 1;              ///< One call in this many is timed, on average.
  float usual_spacing = 0;       ///< From one call to the next, in ticks.
  float interval = 0;            ///< The time that pays for one timed call.
  std::uint64_t calls_at_sample = 0;
  Ticks sampled_at = 0;
  std::uint64_t calls_at_look = 0;
  Ticks looked_at = 0;
};

/// What is known on the host of the calls that sampling skipped.
struct SkippedCalls {
  Ticks stretches = 0;       ///< The time that holds them all.
  Ticks slow_stretches = 0;  ///< The part of it in which calls followed unusually slowly.
  Ticks waited = 0;

  void merge(const SkippedCalls& other) noexcept {
    stretches += other.stretches;
    slow_stretches += other.slow_stretches;
    waited += other.waited;
  }
};

}  // namespace laptime::detail
