#pragma once

#include <laptime/profiling/profiler.hpp>

/// `laptime run --kernels`. CUPTI starts only when the program starts CUDA: any sooner, and it
/// might start the driver before the program has forked or chosen its devices.
namespace laptime::attach::kernels {

/// For the session's profiler, before it is enabled. False if kernels were not asked for.
bool prepare(Profiler& profiler);

/// Whether regions get their device time from their kernels.
bool are_recorded() noexcept;

}  // namespace laptime::attach::kernels
