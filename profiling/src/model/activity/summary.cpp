#include <laptime/profiling/activity.hpp>
#include <limits>
#include <map>

#include "model/intervals.hpp"
#include "model/kernels.hpp"

namespace laptime {
namespace {

using detail::IntervalUnion;
using detail::to_ms;

constexpr double not_traced = std::numeric_limits<double>::quiet_NaN();

/// Counts only what lies inside the trace.
void add_within(IntervalUnion& running, const ActivityRecord& record, std::int64_t trace_ns) {
  running.add(std::max<std::int64_t>(record.start_ns, 0), std::min(record.end_ns, trace_ns));
}

}  // namespace

ActivitySection section_of(ActivityKind kind) noexcept {
  switch (kind) {
    case ActivityKind::runtime_call:
    case ActivityKind::driver_call:
      return ActivitySection::host;
    case ActivityKind::range:
      return ActivitySection::ranges;
    case ActivityKind::mark:
      return ActivitySection::marks;
    default:
      return ActivitySection::device;
  }
}

std::vector<ActivitySummary> Activity::summary(ActivitySection section) const {
  std::map<std::string_view, std::pair<KernelTimes, IntervalUnion>> tallies;
  for (const ActivityRecord& record : records) {
    if (section_of(record.kind) != section) continue;
    auto& [times, running] = tallies[record.name];
    detail::add_launches(times, detail::one_launch(record.duration_ms()));
    add_within(running, record, duration_ns);
  }
  std::vector<ActivitySummary> rows;
  for (const auto& [name, tally] : tallies) {
    const auto& [times, running] = tally;
    ActivitySummary& row = rows.emplace_back(ActivitySummary{
        std::string(name), times.calls,
        duration_ns > 0 ? to_ms(running.covered_ns()) / to_ms(duration_ns) : 0, times.total_ms,
        detail::mean_ms(times), times.deviation_ms, times.min_ms, times.max_ms, RangeLoad{}});
    const auto load = range_loads.find(name);
    if (section == ActivitySection::ranges && load != range_loads.end()) row.load = load->second;
  }
  std::stable_sort(rows.begin(), rows.end(), [](const auto& left, const auto& right) {
    return left.total_ms > right.total_ms;
  });
  return rows;
}

double Activity::busy_ms(ActivitySection section) const {
  const bool needs_tracer = section == ActivitySection::host || section == ActivitySection::device;
  if (needs_tracer && !unavailable.empty()) return not_traced;
  IntervalUnion busy;
  for (const ActivityRecord& record : records) {
    if (section_of(record.kind) == section) add_within(busy, record, duration_ns);
  }
  return to_ms(busy.covered_ns());
}

double Activity::total_ms() const noexcept {
  if (!unavailable.empty()) return not_traced;
  std::int64_t total_ns = 0;
  for (const ActivityRecord& record : records) {
    if (record.kind == ActivityKind::kernel) total_ns += record.end_ns - record.start_ns;
  }
  return to_ms(total_ns);
}

double Activity::mean_ms() const noexcept {
  const auto kernels = std::count_if(records.begin(), records.end(), [](const auto& record) {
    return record.kind == ActivityKind::kernel;
  });
  return total_ms() / std::max(static_cast<double>(kernels), 1.0);
}

std::string_view Activity::region_of(const ActivityRecord& record) const noexcept {
  if (!record.region || *record.region >= records.size()) return {};
  return records[*record.region].name;
}

}  // namespace laptime
