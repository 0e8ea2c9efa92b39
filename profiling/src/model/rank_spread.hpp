#pragma once

#include "model/sections.hpp"

namespace laptime::detail {

/// Which of a region's times the ranks are compared by.
enum class RankFigure {
  total,      ///< On the row's own clock.
  host,       ///< On the host, whatever the row's clock.
  host_busy,  ///< The same less the waiting, which is for the device or for other ranks.
  waiting
};

/// Adds up `times` for each rank. Of the section's ranks, one that is not among them counts as 0,
/// and one that has no time on the clock is left out.
RankSpread spread_over_ranks(const Section& section, const std::vector<RankTime>& times,
                             RankFigure figure = RankFigure::total);

/// The same for the sum of some rows, of which none may lie inside another.
RankSpread spread_over_ranks(const Section& section, const std::vector<const Row*>& rows,
                             RankFigure figure = RankFigure::total);

std::vector<const Row*> outermost_rows(const Section& section, const ThreadGroup& group);

/// The self time on one rank of each of the section's rows, on the section's clock.
std::vector<double> self_times_on_rank(const Section& section, int rank);

}  // namespace laptime::detail
