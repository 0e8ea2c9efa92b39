#pragma once

#include <algorithm>
#include <cmath>
#include <laptime/profiling/profile.hpp>

#include "model/text.hpp"

/// What the figures in a profile can be trusted to say.
namespace laptime::detail {

/// Whether a per-call figure is known. 0 means unknown, unless the histogram has calls that took 0.
inline bool is_known(const Times& times, double ms) {
  return ms > 0 || (!times.histogram.empty() && times.histogram.front().ms == 0);
}

/// An estimate that may be off by any amount.
inline bool is_unbounded(const Times& times) { return std::isinf(times.error_ms); }

inline bool has_unbounded_total(const Region& region) {
  return is_unbounded(region.host) || (region.device && is_unbounded(*region.device));
}

/// Whether `error_ms` can be shown. An estimate with an error of 0 came without a bound.
inline bool has_error_figure(const Times& times) {
  return !is_unbounded(times) && (times.error_ms > 0 || !times.estimated);
}

/// Whether the region's device time is that of its kernels, and no span between two events.
inline bool is_timed_by_kernels(const Region& region) {
  return region.busy_ms > 0 && region.device && region.device->total_ms == region.busy_ms &&
         !region.idle_ms && region.device->max_ms == 0;
}

/// Whether calls only queue their work. Older profiles do not say, so their kind has to.
inline bool is_asynchronous(const ExecutorProfile& executor) {
  return executor.asynchronous.value_or(executor.kind == "cuda" || executor.kind == "hip");
}

/// The label of the profiler that takes the regions of no executor.
inline constexpr const char* process_label = "process";

/// That of the library calls which `laptime run` sees, beside a program's own process profiler.
inline constexpr const char* library_calls_label = "process (libraries)";

/// The regions of these two may overlap other executors', so they are never summed with them.
inline bool is_process_profiler(const ExecutorProfile& executor) {
  return executor.label == process_label || executor.label == library_calls_label;
}

inline bool has_recorded(const ExecutorProfile& executor) {
  return !executor.regions.empty() || !executor.spans.empty() || executor.timer ||
         !executor.timeline.empty();
}

/// A text that is the same for two regions only if they have one parent, name and lane.
inline std::string child_key(std::size_t parent, const Region& region) {
  std::string key = std::to_string(parent);
  if (!region.lane.empty()) key += '@' + std::to_string(region.lane.size()) + ':' + region.lane;
  return key + '/' + region.name;
}

/// Such as "pack @halo", or the name alone on the executor's own stream.
inline std::string name_with_lane(const Region& region) {
  return region.lane.empty() ? region.name : region.name + " @" + region.lane;
}

/// With a lane's name after it, this names the region of a Profiler::wait_for().
inline constexpr std::string_view wait_prefix = "wait for ";

/// The lane that the region waits for, if it is one that Profiler::wait_for() records.
inline std::optional<std::string_view> awaited_lane(const Region& region) {
  if (!region.lane.empty() || !starts_with(region.name, wait_prefix)) return std::nullopt;
  return std::string_view(region.name).substr(wait_prefix.size());
}

/// The part of an outermost region's time, from 0 to 1, that was spent on the main thread.
inline double main_thread_part(const Region& region) {
  return region.worker_ms > 0
             ? 1 - region.worker_ms / std::max(region.host.total_ms, region.worker_ms)
             : 1;
}

/// Whether a result of main_thread_part() says that both kinds of thread ran the region.
inline bool is_split_between_threads(double main_part) {
  // This must be tiny: a call of microseconds can launch most of a long run's device work.
  constexpr double beyond_rounding = 1e-13;
  return main_part > beyond_rounding && main_part < 1;
}

}  // namespace laptime::detail
