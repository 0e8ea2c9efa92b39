#pragma once

#include <laptime/profiling/profile.hpp>

#include "runtime/processors.hpp"

/// What so many of the host's threads reach together. The probes throw DeviceError.
namespace laptime::detail::host {

/// Those on which OpenMP's threads may run.
LAPTIME_EXPORT Processors usable_processors();

/// How many threads an OpenMP region gets by default.
LAPTIME_EXPORT int default_threads();

/// The bandwidths of the memory and of the cache, and the cache's size.
HardwareLimits probe_bandwidths(int threads);

/// The same and the arithmetic peaks, whose `threads` are fewer than were asked for if OpenMP or
/// the process's CPUs allow no more.
LAPTIME_EXPORT HardwareLimits probe_peaks(int threads);

}  // namespace laptime::detail::host
