#pragma once

#include "model/diff/matching.hpp"

/// How much a time changed between two sets of runs, estimated so that no single run decides it.
namespace laptime::detail {

/// From this many pairs on, a fifth of them at each extreme is left out.
inline constexpr std::size_t least_pairs_to_trim = 10;

/// After less before, of the logarithms of the times unless one of them is 0.
struct Difference {
  bool of_logarithms = false;
  double mean = 0;
  double standard_error = 0;
  std::size_t freedom = 0;
};

/// Some of the runs, by their places in the times that were given.
using RunPlaces = Sides<std::vector<std::size_t>>;

struct ChangeEstimate {
  Sides<double> ms{};
  RunPlaces kept;
  RunPlaces outliers;
  std::optional<Difference> difference;  ///< Empty without repeated runs.
  /// With every run, if there are too many outliers to put them down to chance.
  std::optional<Difference> with_outliers;
};

/// For runs that are independent of each other. A side may have none.
ChangeEstimate estimate_from_repeats(const RunTimes& times);

/// For runs that were taken in pairs, so that both of a pair met the machine in the same state.
ChangeEstimate estimate_from_pairs(const RunTimes& times);

/// The same for only the fastest of every three runs of a side. A busy machine delays many runs and
/// speeds up none, so these show a change that trimming leaves buried. Empty for too few pairs.
std::optional<ChangeEstimate> estimate_from_fastest(const RunTimes& times);

}  // namespace laptime::detail
