#pragma once

#include <laptime/core/solver.hpp>
#include <optional>
#include <string>
#include <vector>

namespace laptime::cli {

enum ExitStatus : int {
  done = 0,
  not_converged = 1,
  regression = 1,
  bad_input = 2,
  device_failure = 3
};

struct SolveArguments {
  std::string matrix;
  std::optional<ExecutorKind> executor;
  SolverOptions solver;
  std::string rhs;
  std::string solution;
  std::vector<std::string> outputs;
  double overhead_percent = 0;
  bool activity = false;
};

struct RunArguments {
  std::vector<std::string> command;
  std::vector<std::string> outputs;
  std::vector<std::string> without;
  std::optional<double> overhead_percent;
};

struct ReportArguments {
  std::vector<std::string> profiles;
  std::vector<std::string> outputs;
};

struct DiffArguments {
  std::string before;
  std::string after;
  std::optional<double> fail_above_percent;
};

/// Ends as the command did, and returns only if that could not be started.
int run_command(const RunArguments& arguments);
ExitStatus run_solve(const SolveArguments& arguments);
ExitStatus run_report(const ReportArguments& arguments);
ExitStatus run_diff(const DiffArguments& arguments);
ExitStatus run_devices();

}  // namespace laptime::cli
