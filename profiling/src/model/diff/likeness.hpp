#pragma once

#include <laptime/profiling/diff.hpp>

#include "model/diff/matching.hpp"

namespace laptime::detail {

/// What is known of the runs apart from their times.
struct Likeness {
  std::vector<std::string> warnings;
  /// Why the runs' times prove nothing, each in a few words; empty if they can be compared.
  std::vector<std::string> obstacles;
  bool solve_gave_up = false;
};

using ProfileSides = Sides<const std::vector<Profile>*>;

/// Compares what the runs were: their input, convergence, ending, threads, ranks and devices.
Likeness compare_circumstances(const ProfileSides& profiles, const Sides<Runs>& sections,
                               const DiffOptions& options);

}  // namespace laptime::detail
