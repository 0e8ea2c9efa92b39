#pragma once

#include <laptime/executors/executor.hpp>

namespace laptime {

/// Measures all of an executor's limits in about a second, and keeps them for the reports: the
/// bandwidths of the memory, the cache and a GPU's link, and the arithmetic peaks. Call it outside
/// timed work. Throws DeviceError, or InputError for a negative number of threads.
///
/// On the host, `threads` is how many work on a region at once; 0 stands for OpenMP's default.
LAPTIME_EXPORT HardwareLimits measure_peaks(Executor& executor, int threads = 0);

/// How many threads laptime's own solvers use on the host for a matrix with so many entries.
LAPTIME_EXPORT int host_solver_threads(std::size_t nonzeros);

}  // namespace laptime
