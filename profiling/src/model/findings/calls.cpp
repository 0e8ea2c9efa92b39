#include "model/findings/calls.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/routines.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

/// `weigh_some` is weigh_rows() or weigh_lanes(), and `time` names its base.
Finding tiny_blas_calls_among(const Section& section, const ThreadGroup& group,
                              decltype(&weigh_rows) weigh_some, const Total& base,
                              const std::string& time) {
  constexpr double tiny_on_host_ms = 0.005;
  constexpr double tiny_on_device_ms = 0.025;
  constexpr std::uint64_t many_calls = 1000;
  constexpr double part_that_matters = 0.3;
  std::uint64_t calls = 0;
  const Weighed tiny = weigh_some(section, group, [&](const Row& row, const Times& times) {
    if (!is_blas_call(row.region.name) || !section.clock_sees_work(row) ||
        row.typical_ms() > (row.on_device ? tiny_on_device_ms : tiny_on_host_ms)) {
      return 0.0;
    }
    calls += row.region.calls;
    return times.self_ms;
  });
  if (tiny.row == nullptr || calls < many_calls * section.ranks ||
      tiny.sum < part_that_matters * base.ms)
    return {};
  return fmt::format(
      "Many tiny BLAS calls: {} of them take {}{:.0f}% of the {} in regions, above all {} ({} "
      "calls of {}). "
      "Batch them, or work on larger blocks.",
      calls, tiny.mark(base), std::min(100 * tiny.sum / base.ms, 100.0), time,
      section.quoted_path(*tiny.row), tiny.row->region.calls,
      format_duration(tiny.row->typical_ms()));
}

}  // namespace

Finding slow_first_call(const Section& section, const ThreadGroup& group) {
  const Weighed excess = weigh_rows(section, group, [](const Row& row, const Times& /*times*/) {
    return row.cold.first_ms - row.cold.median_ms;
  });
  if (excess.row == nullptr || excess.largest < 0.2 * group.total.ms) return {};
  const ColdStarts& cold = excess.row->cold;
  const auto executors = static_cast<double>(cold.executors);
  const std::string where =
      section.executors.size() > 1
          ? fmt::format(
                " (means over {} of {} {})", cold.executors, section.executors.size(),
                section.executors.size() == section.ranks ? "ranks" : section.executors_in_words())
          : "";
  return fmt::format(
      "A first call dominates: {} took {} the first time against a median of {}{}, which is "
      "{}{:.0f}% of all {}. Warm up before measuring.",
      section.quoted_path(*excess.row), format_duration(cold.first_ms / executors),
      format_duration(cold.median_ms / executors), where, estimate_mark(group.total.estimated),
      100 * cold.first_ms / group.total.ms, describe_time(group, section.clock()));
}

/// One rank's outlier holds up all, so it is set against the longest rank's time and not the sum.
Finding late_outlier(const Section& section, const ThreadGroup& group) {
  const Weighed excess = weigh_rows(section, group, [&](const Row& row, const Times& /*times*/) {
    return section.earlier_ranks.count(row.outlier.rank) > 0 ? 0 : row.outlier.lost_ms;
  });
  const double run_ms = group.spread.max_ms;
  if (excess.row == nullptr || excess.largest < 0.2 * run_ms) return {};
  const Outlier& outlier = excess.row->outlier;
  const bool has_ranks = section.ranks > 1;
  const std::string longest =
      fmt::format("{}{} against a median of {}", format_duration(outlier.ms),
                  has_ranks ? fmt::format(" on rank {}", outlier.rank) : "",
                  format_duration(outlier.median_ms));
  const std::string share =
      fmt::format("{}{:.0f}% of {} {}", estimate_mark(group.total.estimated),
                  std::min(100 * (outlier.is_alone ? outlier.ms : outlier.lost_ms) / run_ms, 100.0),
                  has_ranks ? "the slowest rank's" : "all", describe_time(group, section.clock()));
  const char* advice = "so look for a pause, a lock or a rare branch.";
  if (outlier.is_alone) {
    return fmt::format(
        "One late outlier dominates: a call of {} took {}, which is {}. It was not the first, {}",
        section.quoted_path(*excess.row), longest, share, advice);
  }
  return fmt::format(
      "A few late outliers dominate: calls of {} took up to {}. Together they lost about {}, which "
      "is {}. None was the first, {}",
      section.quoted_path(*excess.row), longest, format_duration(outlier.lost_ms), share, advice);
}

Finding tiny_blas_calls(const Section& section, const ThreadGroup& group) {
  const Finding on_lanes = tiny_blas_calls_among(section, group, weigh_lanes, time_on_lanes(group),
                                                 "lanes' device time");
  return on_lanes ? on_lanes
                  : tiny_blas_calls_among(section, group, weigh_rows, group.total,
                                          describe_time(group, section.clock()));
}

}  // namespace laptime::detail
