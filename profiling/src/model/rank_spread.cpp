#include "model/rank_spread.hpp"

#include <algorithm>
#include <map>

namespace laptime::detail {
namespace {

std::optional<double> figure_in(const RankTime& time, RankFigure figure) {
  switch (figure) {
    case RankFigure::host:
      return time.host_ms;
    case RankFigure::host_busy:
      return std::max(time.host_ms - time.wait_ms, 0.0);
    case RankFigure::waiting:
      return time.wait_ms;
    case RankFigure::total:
      break;
  }
  return time.ms;
}

}  // namespace

RankSpread spread_over_ranks(const Section& section, const std::vector<RankTime>& times,
                             RankFigure figure) {
  std::map<int, std::optional<Total>> by_rank;
  for (const RankTime& time : times) {
    std::optional<Total>& sum = by_rank[time.rank];
    if (const std::optional<double> ms = figure_in(time, figure)) {
      (sum ? *sum : sum.emplace()).add(Total{*ms, time.error_ms});
    }
  }
  RankSpread spread;
  double sum_ms = 0;
  for (const auto& [rank, total] : by_rank) {
    if (!total) continue;
    if (spread.ranks == 0 || total->ms < spread.min_ms) {
      spread.min_ms = total->ms;
      spread.fastest_rank = rank;
    }
    if (spread.ranks == 0 || total->ms > spread.max_ms) {
      spread.max_ms = total->ms;
      spread.slowest_rank = rank;
    }
    ++spread.ranks;
    sum_ms += total->ms;
    spread.error_ms = std::max(spread.error_ms, total->error_ms);
  }
  if (spread.ranks == 0) return spread;
  const std::size_t idle_ranks = section.ranks - by_rank.size();
  if (idle_ranks > 0) spread.min_ms = 0;
  // Rounding must not lift the mean of equal times above them.
  spread.mean_ms = std::min(sum_ms / static_cast<double>(spread.ranks + idle_ranks), spread.max_ms);
  return spread;
}

RankSpread spread_over_ranks(const Section& section, const std::vector<const Row*>& rows,
                             RankFigure figure) {
  std::vector<RankTime> times;
  for (const Row* row : rows) times.insert(times.end(), row->by_rank.begin(), row->by_rank.end());
  return spread_over_ranks(section, times, figure);
}

std::vector<const Row*> outermost_rows(const Section& section, const ThreadGroup& group) {
  std::vector<const Row*> rows;
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    if (section.rows[index].depth == 0) rows.push_back(&section.rows[index]);
  }
  return rows;
}

std::vector<double> self_times_on_rank(const Section& section, int rank) {
  std::vector<double> self(section.rows.size());
  std::vector<double> inside(section.rows.size());
  for (std::size_t index = section.rows.size(); index-- > 0;) {
    const Row& row = section.rows[index];
    double ms = 0;
    for (const RankTime& time : row.by_rank) {
      if (time.rank == rank) ms += section.on_device ? time.ms.value_or(0) : time.host_ms;
    }
    self[index] = std::max(ms - inside[index], 0.0);
    const std::size_t parent = section.on_device ? row.parent_on_lane : row.parent;
    // A row without a time of its own passes on that of the rows inside it.
    if (parent != Row::no_parent) inside[parent] += ms > 0 ? ms : inside[index];
  }
  return self;
}

}  // namespace laptime::detail
