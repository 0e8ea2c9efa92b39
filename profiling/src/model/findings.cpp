#include "model/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/figures.hpp"
#include "model/findings/bounds.hpp"
#include "model/findings/calls.hpp"
#include "model/findings/ranks.hpp"
#include "model/lanes.hpp"
#include "model/slowdown.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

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
      "waiting for it takes {0}{4}, {6}{5:.0f}% of device time. Start it earlier, or queue more "
      "work before the wait.",
      estimate_mark(overlap.is_estimated()), 100 * overlap.exposed_ms / overlap.total.ms,
      format_total(overlap.total), valid_utf8(overlap.lane), format_duration(overlap.waited.ms),
      std::min(100 * overlap.waited.ms / run.ms, 100.0),
      estimate_mark(overlap.is_estimated() || run.estimated));
}

Finding time_outside(const Section& section) {
  constexpr double shortest_wall_ms = 100;
  const std::optional<Outside>& outside = section.outside;
  if (!outside || section.rows.empty() || outside->wall_ms < shortest_wall_ms ||
      outside->ms - outside->covered_ms < most_of_the_time * outside->wall_ms) {
    return {};
  }
  const char* mark = estimate_mark(outside->estimated);
  const double percent = 100 * outside->ms / outside->wall_ms;
  const std::string share =
      percent >= 99.5 ? "nearly all" : fmt::format("{}{:.0f}%", mark, percent);
  return fmt::format(
      "Much time is outside all regions: {1} of the run, {0}{2} of {3}{4}. The tables "
      "explain only the rest. To see into it, add regions or use a sampling profiler.",
      mark, share, format_duration(outside->ms), format_duration(outside->wall_ms),
      outside->processes > 1 ? " for the mean process" : "");
}

/// False for a logging thread beside a busy main thread, or a main thread that only starts workers.
bool matters_to_the_run(const Section& section, const ThreadGroup& group) {
  double longest_thread_ms = 0;
  for (const Row& row : section.rows) {
    const Times* times = row.times();
    if (row.depth > 0 || times == nullptr || row.is_timed_on_lane()) continue;
    longest_thread_ms = std::max(longest_thread_ms, per_thread(times->total_ms, row.region));
  }
  return std::max(group.total.ms, time_on_lanes(group).ms) >=
         std::max(shortest_run_ms, 0.1 * longest_thread_ms);
}

}  // namespace

std::vector<std::string> findings(const Section& section) {
  std::vector<std::string> sentences;
  const auto add = [&](const Finding& finding) {
    if (finding) sentences.push_back(*finding);
    return finding.has_value();
  };
  add(time_outside(section));
  if (section.summary.shared_stream) return sentences;
  for (const Overlap& overlap : overlaps(section)) add(failed_overlap(section, overlap));
  bool has_bound = false;
  for (const ThreadGroup& group : section.groups) {
    if (!matters_to_the_run(section, group)) continue;
    // This needs no error bound, which a job that was killed with spans still pending lacks.
    for (const std::string& slowdown : slowdowns(section, group)) add(slowdown);
    if (std::isinf(group.total.error_ms + group.host_total.error_ms)) continue;
    add(slow_first_call(section, group));
    add(late_outlier(section, group));
    has_bound = has_bound || add(bound_by(section, group));
    add(tiny_blas_calls(section, group));
    for (const std::string& slow_rank : slow_ranks(section, group)) add(slow_rank);
  }
  return sentences;
}

}  // namespace laptime::detail
