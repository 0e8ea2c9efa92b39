#pragma once

#include <laptime/executors/executor.hpp>

namespace laptime::detail {

/// Below this many entries for each, waking the host's threads costs more than they save.
inline constexpr std::size_t smallest_chunk = 8192;

/// States that the flops of laptime's own operations are in double precision.
void declare_own_precision(Profiler& profiler);

/// These add the limits that only a kernel can measure. `limits` must have the cache's size.
namespace cuda {
void add_kernel_peaks(Executor& executor, HardwareLimits& limits);
}
namespace hip {
void add_kernel_peaks(Executor& executor, HardwareLimits& limits);
}

}  // namespace laptime::detail
