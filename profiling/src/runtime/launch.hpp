#pragma once

#include <chrono>
#include <laptime/profiling/export.hpp>
#include <optional>
#include <string>

namespace laptime::detail {

/// `laptime run` sets this for its command if the launcher started `laptime run` itself.
inline constexpr const char* inside_rank_variable = "LAPTIME_RUN_IS_RANK";

/// Where an MPI launcher, torchrun or a scheduler has put this process.
struct LAPTIME_EXPORT Launch {
  std::optional<int> rank;
  int ranks = 1;  ///< 0 if the launcher does not say.
  std::string job;
  int ranks_on_node = 1;        ///< 0 if the launcher does not say.
  bool is_inside_rank = false;  ///< See inside_rank_variable.

  static Launch from_environment();

  bool is_one_of_several() const noexcept { return ranks > 1 || ranks_on_node != 1 || rank > 0; }
};

/// A launcher that stops a job kills all its ranks outright as soon as one has died. So a rank that
/// has saved its profile stays alive for this long, while the others save theirs.
inline constexpr std::chrono::milliseconds time_for_other_ranks{500};

}  // namespace laptime::detail
