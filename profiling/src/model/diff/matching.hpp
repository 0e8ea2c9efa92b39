#pragma once

#include <array>
#include <tuple>

#include "model/sections.hpp"

/// Lines up what the runs on two sides have in common.
namespace laptime::detail {

/// Each run's sections.
using Runs = std::vector<std::vector<Section>>;

inline constexpr const char* all_executors_path = "(all executors)";

/// Whether the section is part of "(all executors)".
inline bool is_summed(const Section& section) {
  return !section.rows.empty() && !is_process_profiler(section.summary);
}

/// Before and after.
template <class Value>
using Sides = std::array<Value, 2>;

/// One region in one run.
struct Sample {
  bool is_present = false;
  std::optional<double> ms = 0;  ///< Empty if the run has the region, but no time for it.
  double calls = 0;
  double error_ms = 0;
};

/// One counter of a region in one run.
struct CounterSample {
  double amount = 0;
  double rated_ms = 0;  ///< Like `rated_amount`, 0 unless the counter has a rate.
  double rated_amount = 0;
};

struct CounterSamples {
  Sides<std::vector<CounterSample>> sides;
  bool estimated = false;
  bool inherited = true;
};

/// Which total a region is a share of. They are kept apart so that, say, a long process changes no
/// verdict on an executor.
struct Scale {
  enum class Of { executors, process, wall };

  Of of = Of::executors;
  bool slowest_rank = false;

  bool operator<(const Scale& other) const {
    return std::tie(of, slowest_rank) < std::tie(other.of, other.slowest_rank);
  }
};

struct Match {
  std::string executor;
  std::string path;
  std::string short_path;  ///< With long names shortened.
  Sides<std::vector<Sample>> sides;
  Scale scale{};
  std::optional<std::size_t> parent{};  ///< The enclosing region's place among the matches.
  std::map<std::string, CounterSamples> counters{};
  bool is_kernel = false;
};

/// A time for each run.
using RunTimes = Sides<std::vector<double>>;

struct Matches {
  std::vector<Match> all;
  std::map<Scale, RunTimes> totals;  ///< The largest total of any one section.
};

Matches match_runs(const Sides<Runs>& sides);

/// Adds the row "(wall time)".
void add_wall_times(Matches& matches, const RunTimes& wall_ms);

}  // namespace laptime::detail
