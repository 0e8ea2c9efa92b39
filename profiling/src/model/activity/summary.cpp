#include <cmath>
#include <laptime/profiling/activity.hpp>
#include <map>

#include "model/activity/intervals.hpp"

namespace laptime {
namespace {

using detail::IntervalUnion;
using detail::to_ms;

constexpr double not_traced = std::numeric_limits<double>::quiet_NaN();

/// Takes the records of one name in order of their start.
class NameTally {
 public:
  explicit NameTally(std::int64_t trace_ns) : trace_ns_(trace_ns), running_(trace_ns) {}

  void add(const ActivityRecord& record) {
    const double ms = record.duration_ms();
    row_.min_ms = row_.calls == 0 ? ms : std::min(row_.min_ms, ms);
    row_.max_ms = std::max(row_.max_ms, ms);
    row_.total_ms += ms;
    const double from_earlier_mean = ms - row_.mean_ms;
    row_.mean_ms += from_earlier_mean / static_cast<double>(++row_.calls);
    squares_ += from_earlier_mean * (ms - row_.mean_ms);
    running_.add(record.start_ns, record.end_ns);
  }

  ActivitySummary finish(std::string_view name) {
    row_.name = name;
    if (trace_ns_ > 0) row_.share = to_ms(running_.covered_ns()) / to_ms(trace_ns_);
    if (row_.calls > 1) {
      row_.deviation_ms = std::sqrt(squares_ / static_cast<double>(row_.calls - 1));
    }
    return row_;
  }

 private:
  std::int64_t trace_ns_;
  IntervalUnion running_;
  ActivitySummary row_;
  double squares_ = 0;
};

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
  std::map<std::string_view, NameTally> tallies;
  for (const ActivityRecord& record : records) {
    if (section_of(record.kind) != section) continue;
    tallies.try_emplace(record.name, duration_ns).first->second.add(record);
  }
  std::vector<ActivitySummary> rows;
  rows.reserve(tallies.size());
  for (auto& [name, tally] : tallies) {
    ActivitySummary& row = rows.emplace_back(tally.finish(name));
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
  IntervalUnion busy(duration_ns);
  for (const ActivityRecord& record : records) {
    if (section_of(record.kind) == section) busy.add(record.start_ns, record.end_ns);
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
