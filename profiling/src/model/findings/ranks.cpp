#include "model/findings/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/rank_spread.hpp"
#include "model/routines.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

constexpr double unbalanced = 0.2;
constexpr double part_of_a_rank_that_matters = 0.1;

double mean_over_ranks(const Section& section, double sum_ms) {
  return sum_ms / static_cast<double>(section.ranks);
}

std::string marked_time(bool estimated, double ms) { return format_total({ms, 0, estimated}); }

double excess_ms(const RankSpread& spread) {
  return spread.imbalance() >= unbalanced ? spread.max_ms - spread.mean_ms : 0;
}

/// On the host's clock the rank that waits longest is a fast one, so waiting is left out.
bool waits_on_clock(const Row& row) { return !row.on_device && row.region.wait_ms > 0; }

RankSpread spread_of_work(const Section& section, const Row& row) {
  return waits_on_clock(row) ? spread_over_ranks(section, row.by_rank, RankFigure::host_busy)
                             : row.spread;
}

Finding slowest_rank(const Section& section, const ThreadGroup& group) {
  const RankSpread& spread = group.spread;
  if (group.threads == ThreadGroup::Threads::workers || spread.imbalance() < 0.1) return {};
  const std::vector<const Row*> outermost = outermost_rows(section, group);
  if (std::any_of(outermost.begin(), outermost.end(),
                  [](const Row* row) { return waits_on_clock(*row); })) {
    const RankSpread busy = spread_over_ranks(section, outermost, RankFigure::host_busy);
    if (busy.slowest_rank != spread.slowest_rank ||
        busy.max_ms - busy.mean_ms < 0.1 * spread.mean_ms) {
      return {};
    }
  }
  return fmt::format("Rank {} is the slowest overall: its regions take {} against a mean of {}.",
                     spread.slowest_rank, marked_time(group.total.estimated, spread.max_ms),
                     marked_time(group.total.estimated, spread.mean_ms));
}

Finding imbalance(const Section& section, const ThreadGroup& group) {
  const Weighed lost = weigh_rows(section, group, [&](const Row& row, const Times& /*times*/) {
    // The rank that waits longest for a lane is often the fastest one.
    return awaited_lane(row.region) ? 0 : excess_ms(spread_of_work(section, row));
  });
  if (lost.row == nullptr ||
      lost.largest < part_of_a_rank_that_matters * mean_over_ranks(section, group.total.ms)) {
    return {};
  }
  const RankSpread spread = spread_of_work(section, *lost.row);
  return fmt::format("Ranks are unbalanced: {} takes {} on rank {} against a mean of {}{}.",
                     section.quoted_path(*lost.row),
                     marked_time(lost.row->times()->estimated, spread.max_ms), spread.slowest_rank,
                     marked_time(lost.row->times()->estimated, spread.mean_ms),
                     waits_on_clock(*lost.row) ? ", waiting left out" : "");
}

/// Device times do not show this. A host that is late only because its device is does not count.
Finding slow_host(const Section& section, const ThreadGroup& group) {
  if (!section.on_device) return {};
  Weighed lost;
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    const Row& row = section.rows[index];
    const RankSpread host = spread_over_ranks(section, row.by_rank, RankFigure::host_busy);
    const bool shows_on_device = host.slowest_rank == row.spread.slowest_rank &&
                                 row.spread.max_ms - row.spread.mean_ms > excess_ms(host) / 2;
    if (!shows_on_device && !is_unbounded(row.region.host)) lost.add(row, excess_ms(host));
  }
  const double rank_ms = mean_over_ranks(section, std::max(group.total.ms, group.host_total.ms));
  if (lost.row == nullptr || lost.largest < part_of_a_rank_that_matters * rank_ms) return {};
  const RankSpread host = spread_over_ranks(section, lost.row->by_rank, RankFigure::host_busy);
  return fmt::format("Slow on the host: rank {} spends {} in {} against a mean of {}{}.",
                     host.slowest_rank, marked_time(lost.row->region.host.estimated, host.max_ms),
                     section.quoted_path(*lost.row),
                     marked_time(lost.row->region.host.estimated, host.mean_ms),
                     lost.row->region.wait_ms > 0 ? ", waiting left out" : "");
}

/// A rank that is slow outside all regions shows only by waiting less than the others.
Finding awaited_rank(const Section& section, const ThreadGroup& group) {
  std::vector<const Row*> waits;
  const Weighed longest = weigh_rows(section, group, [&](const Row& row, const Times& /*times*/) {
    const bool is_inner = row.depth > 0 && is_mpi_call(section.rows[row.parent].region.name);
    if (!is_mpi_call(row.region.name) || is_inner) return 0.0;
    waits.push_back(&row);
    return row.region.wait_ms;
  });
  const RankSpread spread = spread_over_ranks(section, waits, RankFigure::waiting);
  const double rank_ms = std::max(mean_over_ranks(section, group.host_total.ms),
                                  section.summary.run ? section.summary.run->wall_ms : 0);
  if (longest.row == nullptr || spread.ranks < section.ranks ||
      spread.min_ms > spread.mean_ms / 2 ||
      spread.mean_ms - spread.min_ms < part_of_a_rank_that_matters * rank_ms) {
    return {};
  }
  return fmt::format(
      "Ranks wait for rank {}: it spends {} waiting in MPI against a mean of {}. The longest waits "
      "are in {}.",
      spread.fastest_rank, marked_time(longest.estimated, spread.min_ms),
      marked_time(longest.estimated, spread.mean_ms), section.quoted_path(*longest.row));
}

}  // namespace

std::vector<std::string> slow_ranks(const Section& section, const ThreadGroup& group) {
  std::vector<std::string> sentences;
  // Ranks of different runs say nothing of the balance in either.
  if (section.ranks < 2 || !section.earlier_ranks.empty()) return sentences;
  for (const auto find : {slowest_rank, imbalance, slow_host, awaited_rank}) {
    if (const Finding finding = find(section, group)) sentences.push_back(*finding);
  }
  return sentences;
}

}  // namespace laptime::detail
