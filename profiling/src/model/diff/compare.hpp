#pragma once

#include "model/diff/judge.hpp"
#include "model/diff/likeness.hpp"

namespace laptime::detail {

struct Comparison {
  Diff diff;
  bool is_settled = false;  ///< As in Judgement.
};

/// Throws InputError for a threshold or a floor that is negative or no number.
void check_diff_options(const DiffOptions& options);

/// compare(), with a choice of test. With `wall_ms` those are compared too, and a run needs no
/// regions.
Comparison compare_runs(const ProfileSides& profiles, const DiffOptions& options, Scrutiny scrutiny,
                        const RunTimes* wall_ms);

}  // namespace laptime::detail
