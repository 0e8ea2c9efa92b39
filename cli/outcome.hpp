#pragma once

#include <laptime/core/solver.hpp>

namespace laptime::cli {

/// Prints how a solve ended, how it got there if that was unusual, and what to try if it failed.
/// `options` has the method that the solve started with.
void print_outcome(const SolveResult& result, const SolverOptions& options);

}  // namespace laptime::cli
