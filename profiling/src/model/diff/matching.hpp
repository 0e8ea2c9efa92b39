#pragma once

#include <array>

#include "model/sections.hpp"

/// Lines up what the runs on two sides have in common.
namespace laptime::detail {

/// Each run's sections.
using Runs = std::vector<std::vector<Section>>;

/// Whether the section is part of "(all executors)".
inline bool is_summed(const Section& section) {
  return !section.rows.empty() && !is_process_profiler(section.summary);
}

/// One figure on one side. A run that lacks the region gives 0, and one that has it without a time
/// gives nothing.
struct Samples {
  std::size_t runs_with_region = 0;
  std::vector<double> ms;
  std::vector<double> calls;
  double error_ms = 0;  ///< The largest of any run.
};

/// One counter of a region, over the runs of each side.
struct CounterSamples {
  std::array<double, 2> mean_amount{};
  /// The time and the count of the runs in which the counter has a rate.
  std::array<double, 2> rated_ms{};
  std::array<double, 2> rated_amount{};
  bool estimated = false;
  bool inherited = true;
};

struct Match {
  std::string executor;
  std::string path;
  bool of_slowest_rank = false;
  bool of_process = false;
  std::array<Samples, 2> sides;
  std::map<std::string, CounterSamples> counters{};
};

/// The largest total of any one section, over all ranks and on a single rank.
struct Longest {
  double run_ms = 0;
  double rank_ms = 0;
};

struct Matches {
  std::vector<Match> all;
  Longest longest;
  Longest longest_of_process;  ///< Kept apart, so that it changes no verdict on an executor.
};

Matches match_runs(const std::array<Runs, 2>& sides);

}  // namespace laptime::detail
