#include "runtime/saving/label_totals.hpp"

#include <fmt/format.h>

#include <laptime/profiling/options.hpp>

namespace laptime::detail {

void LabelTotals::add(const ExecutorProfile& executor) {
  regions_[executor.label].add(executor);
  if (executor.timeline.empty() && executor.timeline.dropped == 0) return;
  try {
    timelines_[executor.label].add(executor.timeline, ProfilingOptions{}.timeline_limit);
  } catch (const std::bad_alloc&) {
    timelines_.erase(executor.label);  // It is half merged.
    throw;
  }
}

LabelTotals LabelTotals::copy(bool with_timelines) const {
  LabelTotals totals;
  totals.regions_ = regions_;
  if (with_timelines) totals.timelines_ = timelines_;
  return totals;
}

std::vector<ExecutorProfile> LabelTotals::merged() && {
  std::vector<ExecutorProfile> executors;
  for (const auto& [label, regions] : regions_) {
    ExecutorProfile& executor = executors.emplace_back(regions.merged());
    TimelineMerger& timeline = timelines_[label];
    if (timeline.dropped() > 0) {
      executor.warnings.push_back(fmt::format(
          "The timeline is full: {} entries of later executors were dropped.", timeline.dropped()));
    }
    const bool stream_per_thread = executor.timeline.stream_per_thread;
    executor.timeline = std::move(timeline).merged();
    executor.timeline.stream_per_thread |= stream_per_thread;
  }
  return executors;
}

}  // namespace laptime::detail
