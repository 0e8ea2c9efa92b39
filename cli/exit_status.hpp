#pragma once

#include <functional>
#include <laptime/profiling/error.hpp>

namespace laptime::cli {

enum ExitStatus : int {
  done = 0,
  not_converged = 1,
  regression = 1,
  bad_input = 2,
  device_failure = 3,
  inconclusive = 4
};

/// Runs the whole of a program. What that throws becomes a message and a status.
int exit_status_of(const std::function<int()>& program);

}  // namespace laptime::cli
