#include "model/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/figures.hpp"
#include "model/lanes.hpp"
#include "model/slowdown.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

using Finding = std::optional<std::string>;

constexpr double shortest_run_ms = 1;
constexpr double most_of_the_time = 0.5;

/// The sum of a weight over all rows, and the row with the largest.
struct Weighed {
  double sum = 0;
  double largest = 0;
  const Row* row = nullptr;
};

/// Whether each row's total and self time have error bounds, on both clocks.
std::vector<bool> bounded_rows(const Section& section) {
  std::vector<bool> bounded(section.rows.size(), true);
  for (std::size_t index = 0; index < section.rows.size(); ++index) {
    const Row& row = section.rows[index];
    if (!has_unbounded_total(row.region)) continue;
    bounded[index] = false;
    if (row.parent != Row::no_parent) bounded[row.parent] = false;
    if (row.parent_on_lane != Row::no_parent) bounded[row.parent_on_lane] = false;
  }
  return bounded;
}

/// `weigh(row, times)` sees the group's rows that have times on the section's clock, with error
/// bounds. It sees no lane's rows, because their time is no part of the group's total.
template <class Weigh>
Weighed weigh_rows(const Section& section, const ThreadGroup& group, Weigh weigh) {
  Weighed result;
  const std::vector<bool> bounded = bounded_rows(section);
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    const Row& row = section.rows[index];
    if (!bounded[index] || (row.on_device && !row.region.lane.empty())) continue;
    const Times* times = row.times();
    const double weight = times != nullptr && row.region.timed_calls > 0 ? weigh(row, *times) : 0;
    result.sum += weight;
    // Children follow their parent, so on a near tie the more specific region is named.
    if (weight > 0 && weight >= 0.95 * result.largest) result.row = &row;
    result.largest = std::max(result.largest, weight);
  }
  return result;
}

double per_call(double total, const Row& row) {
  return total / static_cast<double>(std::max<std::uint64_t>(row.region.calls, 1));
}

Finding slow_first_call(const Section& section, const ThreadGroup& group) {
  const Weighed excess = weigh_rows(section, group, [](const Row& row, const Times& /*times*/) {
    return row.cold.first_ms - row.cold.median_ms;
  });
  if (excess.largest < 0.2 * group.total.ms) return {};
  const ColdStarts& cold = excess.row->cold;
  const auto executors = static_cast<double>(cold.executors);
  const std::string where =
      section.executors.size() > 1
          ? fmt::format(" (means over {} of {} {})", cold.executors, section.executors.size(),
                        section.executors.size() == section.ranks ? "ranks" : "executors")
          : "";
  return fmt::format(
      "A first call dominates: {} took {} the first time against a median of {}{}, which is "
      "{:.0f}% of all {}. Warm up before measuring.",
      section.quoted_path(*excess.row), format_duration(cold.first_ms / executors),
      format_duration(cold.median_ms / executors), where, 100 * cold.first_ms / group.total.ms,
      describe_time(group, section.clock()));
}

Finding bound_by_bandwidth(const Section& section, const ThreadGroup& group) {
  constexpr double near_peak = 0.6;
  const Weighed busy = weigh_rows(section, group, [](const Row& row, const Times& times) {
    return row.rates && row.rates->limit == Rates::Limit::memory &&
                   row.rates->peak_share >= near_peak && !row.rates->may_fit_cache &&
                   !row.near_resolution
               ? times.self_ms
               : 0;
  });
  if (busy.sum < most_of_the_time * group.total.ms) return {};
  const Rates& rates = *busy.row->rates;
  return fmt::format(
      "Bound by memory bandwidth: {:.0f}% of {} is in regions near the measured peak. The "
      "largest, {}, moves {} GB/s, {:.0f}% of it. To go faster, move fewer bytes.",
      100 * busy.sum / group.total.ms, describe_time(group, section.clock()),
      section.quoted_path(*busy.row), format_number(rates.gbs), 100 * rates.peak_share);
}

Finding bound_by_launches(const Section& section, const ThreadGroup& group) {
  constexpr double short_call_ms = 0.025;
  constexpr double host_keeps_device_waiting = 0.7;
  // A device span includes the host's time to record its events, which the host span leaves out.
  double calls = 0;
  for (const Row& row : section.rows) calls += static_cast<double>(row.region.calls);
  const auto issuing_ms = [&](const Region& region) {
    return region.host.total_ms - region.wait_ms +
           section.summary.overhead_ms * static_cast<double>(region.calls) / calls;
  };
  const Weighed issuing = weigh_rows(section, group, [&](const Row& row, const Times&) {
    return row.depth == 0 ? issuing_ms(row.region) : 0;
  });
  const Weighed tiny = weigh_rows(section, group, [&](const Row& row, const Times& times) {
    const bool is_tiny = !awaited_lane(row.region) && row.region.calls >= 100 &&
                         is_known(times, times.median_ms) && times.median_ms < short_call_ms &&
                         issuing_ms(row.region) >= host_keeps_device_waiting * times.total_ms;
    return is_tiny ? times.self_ms : 0;
  });
  if (issuing.sum < host_keeps_device_waiting * group.total.ms ||
      tiny.sum < most_of_the_time * group.total.ms)
    return {};
  return fmt::format(
      "Bound by launches: the host takes {} to issue {} of device time, {:.0f}% of which is in "
      "very short calls such as {} ({} calls of {}). Fuse kernels or use a graph.",
      format_duration(issuing.sum), format_duration(group.total.ms),
      100 * tiny.sum / group.total.ms, section.quoted_path(*tiny.row), tiny.row->region.calls,
      format_duration(tiny.row->times()->median_ms));
}

Finding bound_by_waiting(const Section& section, const ThreadGroup& group) {
  double wait_ms = 0;
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    if (section.rows[index].depth == 0) wait_ms += section.rows[index].region.wait_ms;
  }
  // Every GPU program waits once at its end, so only a region that is called often is evidence.
  const Weighed waits = weigh_rows(section, group, [](const Row& row, const Times& /*times*/) {
    return row.region.calls >= 10 ? row.region.wait_ms : 0;
  });
  if (waits.row == nullptr || waits.largest < most_of_the_time * group.host_total.ms) return {};
  const Row& row = *waits.row;
  return fmt::format(
      "Bound by waiting: the host spends {:.0f}% of its time waiting for the device, most of it in "
      "{} ({} calls, waiting {} each). Wait less often, or overlap host work.",
      100 * wait_ms / group.host_total.ms, section.quoted_path(row), row.region.calls,
      format_duration(per_call(row.region.wait_ms, row)));
}

Finding slowest_rank(const ThreadGroup& group) {
  const RankSpread& spread = group.spread;
  if (spread.imbalance() < 0.1) return {};
  return fmt::format("Rank {} is the slowest overall: its regions take {} against a mean of {}.",
                     spread.slowest_rank, format_duration(spread.max_ms),
                     format_duration(spread.mean_ms));
}

Finding imbalance(const Section& section, const ThreadGroup& group) {
  const Weighed lost = weigh_rows(section, group, [](const Row& row, const Times& /*times*/) {
    // The rank that waits longest for a lane is often the fastest one.
    return row.spread.imbalance() >= 0.2 && !awaited_lane(row.region)
               ? row.spread.max_ms - row.spread.mean_ms
               : 0;
  });
  if (lost.largest < 0.1 * group.total.ms / static_cast<double>(section.ranks)) return {};
  const RankSpread& spread = lost.row->spread;
  return fmt::format("Ranks are unbalanced: {} takes {} on rank {} against a mean of {}.",
                     section.quoted_path(*lost.row), format_duration(spread.max_ms),
                     spread.slowest_rank, format_duration(spread.mean_ms));
}

/// The errors of estimates count against the finding.
Finding failed_overlap(const Section& section, const Overlap& overlap) {
  constexpr double part_of_run_that_matters = 0.1;
  const Total& run = section.all.total;
  const double surely_exposed_ms =
      overlap.exposed_ms - overlap.waited.error_ms - overlap.total.error_ms;
  if (!overlap.is_known() || !section.on_device || run.ms < shortest_run_ms ||
      overlap.waited.ms - overlap.waited.error_ms <= overlap.wait_floor_ms ||
      surely_exposed_ms <= most_of_the_time * overlap.total.ms ||
      surely_exposed_ms < part_of_run_that_matters * (run.ms + run.error_ms)) {
    return {};
  }
  return fmt::format(
      "Overlap has failed: {0}{1:.0f}% of the {2} on the lane \"{3:.200}\" is not hidden, and "
      "waiting for it takes {0}{4}, {0}{5:.0f}% of device time. Start it earlier, or queue more "
      "work before the wait.",
      overlap.is_estimated() ? "~" : "", 100 * overlap.exposed_ms / overlap.total.ms,
      format_total(overlap.total), valid_utf8(overlap.lane), format_duration(overlap.waited.ms),
      std::min(100 * overlap.waited.ms / run.ms, 100.0));
}

/// Only the first cause is named, since a device busy with memory also makes the host wait.
Finding bound_by(const Section& section, const ThreadGroup& group) {
  Finding bound = bound_by_bandwidth(section, group);
  if (!bound && section.on_device) bound = bound_by_launches(section, group);
  if (!bound && section.on_device) bound = bound_by_waiting(section, group);
  return bound;
}

/// False for a logging thread beside a busy main thread, or a main thread that only starts workers.
bool matters_to_the_run(const Section& section, const ThreadGroup& group) {
  double longest_thread_ms = 0;
  for (const Row& row : section.rows) {
    const Times* times = row.times();
    if (row.depth > 0 || times == nullptr || (row.on_device && !row.region.lane.empty())) continue;
    const auto threads = static_cast<double>(std::max<std::uint64_t>(row.region.threads, 1));
    longest_thread_ms = std::max(longest_thread_ms, times->total_ms / threads);
  }
  return group.total.ms >= std::max(shortest_run_ms, 0.1 * longest_thread_ms);
}

}  // namespace

std::vector<std::string> findings(const Section& section) {
  if (section.summary.shared_stream) return {};
  std::vector<std::string> sentences;
  const auto add = [&](const Finding& finding) {
    if (finding) sentences.push_back(*finding);
    return finding.has_value();
  };
  for (const Overlap& overlap : overlaps(section)) add(failed_overlap(section, overlap));
  bool has_bound = false;
  for (const ThreadGroup& group : section.groups) {
    if (!matters_to_the_run(section, group)) continue;
    // This needs no error bound, which a job that was killed with spans still pending lacks.
    for (const std::string& slowdown : slowdowns(section, group)) add(slowdown);
    if (std::isinf(group.total.error_ms + group.host_total.error_ms)) continue;
    add(slow_first_call(section, group));
    has_bound = has_bound || add(bound_by(section, group));
    if (group.threads != ThreadGroup::Threads::workers) add(slowest_rank(group));
    add(imbalance(section, group));
  }
  return sentences;
}

}  // namespace laptime::detail
