#pragma once

#include <laptime/core/solver.hpp>
#include <optional>
#include <string>
#include <vector>

#include "exit_status.hpp"

namespace laptime::cli {

struct SolveArguments {
  std::string matrix;
  std::optional<ExecutorKind> executor;
  SolverOptions solver;
  std::string rhs;
  Index rhs_column = 1;  ///< From 1.
  std::string solution;
  std::vector<std::string> outputs;
  double overhead_percent = 0;
  bool activity = false;
};

ExitStatus run_solve(const SolveArguments& arguments);
ExitStatus run_devices();

/// For `laptime run`: saves the peaks of so many host threads as the only executor of a profile.
ExitStatus run_host_probe(int threads, const std::string& file);

}  // namespace laptime::cli
