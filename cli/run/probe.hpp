#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime::cli {

/// Has `laptime-solve` measure the peaks of so many host threads, as this program has no OpenMP.
/// Throws Error, at once if the result could not be kept, since every run would then pay for it.
HardwareLimits probe_in_solver(int threads);

}  // namespace laptime::cli
