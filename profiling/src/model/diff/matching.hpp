#pragma once

#include <array>

#include "model/sections.hpp"

/// Lines up what the runs on two sides have in common.
namespace laptime::detail {

/// Each run's sections.
using Runs = std::vector<std::vector<Section>>;

/// One figure on one side. A run that lacks the region gives 0, and one that has it without a time
/// gives nothing.
struct Samples {
  std::size_t runs_with_region = 0;
  std::vector<double> ms;
  std::vector<double> calls;
  double error_ms = 0;  ///< The largest of any run.
};

struct Match {
  std::string executor;
  std::string path;
  bool of_slowest_rank = false;
  std::array<Samples, 2> sides;
};

struct Matches {
  std::vector<Match> all;
  double longest_run_ms = 0;  ///< Of any one section.
  double longest_rank_ms = 0;
};

Matches match_runs(const std::array<Runs, 2>& sides);

}  // namespace laptime::detail
