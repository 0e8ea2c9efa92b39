#pragma once

#include <cstddef>

namespace laptime {

/// What enable_profiling() records.
struct ProfilingOptions {
  /// Also time each solver iteration, operation, copy and wait.
  bool operations = false;
  /// Also keep single spans and marks, for a `.trace.json` file.
  bool timeline = false;
  /// How many spans and marks the timeline keeps; later ones are counted as dropped.
  std::size_t timeline_limit = 1'000'000;
  /// Time regions on the device too. Without it they make no vendor call; the timer still does.
  bool device_time = true;
  /// The share of the run (0.01 is 1%) that timing may cost. 0 times every call.
  double overhead_budget = 0;
  /// A full timeline drops its oldest entries instead of the later ones.
  bool timeline_keeps_newest = false;
  /// Each region also lists the kernels and copies that it launched. It needs a CUDA executor and
  /// CUPTI, and slows every CUDA call. Where it cannot be had, the profile's warnings say why.
  bool kernels = false;
};

/// Passing one of these loses detail and puts a warning in the profile; nothing fails.
namespace limits {
inline constexpr std::size_t region_depth = 1024;
inline constexpr std::size_t regions_per_thread = 262'144;
inline constexpr std::size_t name_bytes = 4096;
inline constexpr std::size_t pending_spans_per_thread = 16'384;
inline constexpr std::size_t counters_per_thread = 64;
/// Distinct lane names of one profiler. A further one is refused with an InputError.
inline constexpr std::size_t lanes = 255;
/// Distinct kernel names of one region. Further ones are summed as "[other kernels]".
inline constexpr std::size_t kernels_per_region = 256;
}  // namespace limits

}  // namespace laptime
