#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exit_status.hpp"
#include "formats/text/report.hpp"

namespace laptime::cli {

struct RunArguments {
  std::vector<std::string> command;
  std::vector<std::string> outputs;
  std::vector<std::string> without;
  std::optional<double> overhead_percent;
};

struct ReportArguments {
  std::vector<std::string> profiles;
  std::vector<std::string> outputs;
  bool all = false;
  std::string format = "table";
  detail::ReportOptions options;
};

struct DiffArguments {
  std::string before;
  std::string after;
  std::optional<double> fail_above_percent;
  std::string filter;
  std::optional<double> min_ms;
  bool strict = false;
  std::string format = "table";
  bool run = false;  ///< `before` and `after` are shell commands.
  double max_seconds = 300;
};

/// Ends as the command did, and returns only if that could not be started.
int run_command(const RunArguments& arguments);
ExitStatus run_report(const ReportArguments& arguments);
ExitStatus run_diff(const DiffArguments& arguments);

}  // namespace laptime::cli
