#include "model/slowdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/history.hpp"
#include "model/text.hpp"
#include "model/trend.hpp"

namespace laptime::detail {
namespace {

constexpr std::size_t most_slowdowns = 2;
constexpr double least_part_of_run_lost = 0.015;

struct Slowdown {
  const Row* row;
  Rise rise;
};

/// The calls and the time in the intervals that start between two moments.
struct Stretch {
  double calls = 0;
  double ms = 0;

  Stretch(const History& history, bool on_device, double from_ms, double to_ms) {
    for (std::size_t index = 0; index < history.intervals.size(); ++index) {
      const double begin_ms = start_of(history, index);
      const double time_ms = time_in(history.intervals[index], on_device);
      if (begin_ms < from_ms || begin_ms >= to_ms || time_ms <= 0) continue;
      calls += static_cast<double>(history.intervals[index].calls);
      ms += time_ms;
    }
  }
};

/// What the calls after `moment_ms` took beyond the mean of those before it.
double lost_after(const History& history, bool on_device, double moment_ms) {
  const Stretch before(history, on_device, 0, moment_ms);
  const Stretch after(history, on_device, moment_ms, HUGE_VAL);
  return before.calls > 0 ? after.ms - after.calls * before.ms / before.calls : 0;
}

/// The executor's region with the names and lanes of `lineage`, or null.
const Region* counterpart(const ExecutorProfile& executor,
                          const std::vector<const Region*>& lineage) {
  const Region* found = nullptr;
  for (const Region* wanted : lineage) {
    const std::vector<Region>& level = found == nullptr ? executor.regions : found->children;
    const auto match = std::find_if(level.begin(), level.end(), [&](const Region& region) {
      return region.name == wanted->name && region.lane == wanted->lane;
    });
    if (match == level.end()) return nullptr;
    found = &*match;
  }
  return found;
}

/// The mean over ranks also rises when the fast ranks finish first, although none got slower.
bool shows_within_ranks(const Section& section, const Row& row, const Rise& rise) {
  const std::vector<const Region*> lineage = section.lineage(row);
  double lost_ms = 0;
  for (const ExecutorProfile* executor : section.executors) {
    if (const Region* region = counterpart(*executor, lineage)) {
      lost_ms += lost_after(region->history, row.on_device, rise.halfway_ms);
    }
  }
  return lost_ms >= 0.5 * lost_after(row.region.history, row.on_device, rise.halfway_ms);
}

std::optional<Rise> rise_that_matters(const Section& section, const ThreadGroup& group,
                                      const Row& row) {
  const Times* times = row.times();
  const History& history = row.region.history;
  // The run took at least as long as the history, even if regions cover little of it.
  const double elapsed_ms = history.interval_ms * static_cast<double>(history.intervals.size());
  const double least_ms =
      least_part_of_run_lost *
      std::max(group.total.ms, elapsed_ms * static_cast<double>(row.spread.ranks));
  if (times == nullptr || times->total_ms < least_ms) return std::nullopt;
  const std::optional<Rise> rise = find_rise(history, row.on_device);
  if (!rise || rise->lost_ms < least_ms) return std::nullopt;
  return section.ranks == 1 || shows_within_ranks(section, row, *rise) ? rise : std::nullopt;
}

void keep_largest(std::vector<Slowdown>& largest, const std::vector<Slowdown>& more) {
  largest.insert(largest.end(), more.begin(), more.end());
  std::stable_sort(largest.begin(), largest.end(), [](const auto& left, const auto& right) {
    return left.rise.lost_ms > right.rise.lost_ms;
  });
  largest.resize(std::min(largest.size(), most_slowdowns));
}

/// A region is named in place of those inside it only if they leave much of its loss unexplained.
std::vector<Slowdown> deepest_causes(const Section& section, const ThreadGroup& group) {
  constexpr double explained = 0.6;
  std::vector<std::vector<Slowdown>> inside(section.rows.size());
  std::vector<Slowdown> overall;
  for (std::size_t index = group.end_row; index-- > group.first_row;) {
    const Row& row = section.rows[index];
    double inside_ms = 0;
    for (const Slowdown& slowdown : inside[index]) inside_ms += slowdown.rise.lost_ms;
    const std::optional<Rise> rise = rise_that_matters(section, group, row);
    if (rise && inside_ms < explained * rise->lost_ms) inside[index] = {{&row, *rise}};
    keep_largest(row.depth == 0 ? overall : inside[row.parent], inside[index]);
  }
  return overall;
}

std::string describe_slowdown(const Section& section, const Slowdown& slowdown) {
  const auto& [row, rise] = slowdown;
  const auto ranks = static_cast<double>(std::max<std::size_t>(row->spread.ranks, 1));
  // The call is known to a few percent of all calls, so further digits would mislead.
  const double calls = std::max(static_cast<double>(row->region.calls) / ranks, 30.0);
  const double unit = std::pow(10, std::floor(std::log10(calls / 30)));
  const double call = std::max(unit * std::round(rise.calls_before / ranks / unit), 1.0);
  const char* mark = estimate_mark(row->times()->estimated);
  return fmt::format(
      "Slower over time: {} went from {}{} to {}{} a call{}, in a {} about call {:.0f}{}, {} into "
      "the run.",
      section.quoted_path(*row), mark, format_duration(rise.from_ms), mark,
      format_duration(rise.to_ms), row->on_device ? " on the device" : "",
      rise.is_step ? "sudden step at" : "steady drift from", call, ranks > 1 ? " of each rank" : "",
      format_duration(rise.began_ms));
}

}  // namespace

std::vector<std::string> slowdowns(const Section& section, const ThreadGroup& group) {
  constexpr double least_part_of_largest = 0.2;
  const std::vector<Slowdown> causes = deepest_causes(section, group);
  std::vector<std::string> sentences;
  for (const Slowdown& slowdown : causes) {
    if (slowdown.rise.lost_ms >= least_part_of_largest * causes.front().rise.lost_ms) {
      sentences.push_back(describe_slowdown(section, slowdown));
    }
  }
  return sentences;
}

}  // namespace laptime::detail
