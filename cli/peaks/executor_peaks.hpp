#pragma once

#include <laptime/executors/executor.hpp>

namespace laptime::cli {

/// Gives an executor its machine's kept peaks; on the host, those of `threads` threads. Returns
/// sentences on what is missing or estimated.
std::vector<std::string> use_kept_peaks(Executor& executor, int threads);

}  // namespace laptime::cli
