#include "model/merge.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "model/figures.hpp"
#include "model/histogram.hpp"
#include "model/history.hpp"
#include "model/tree_walk.hpp"
#include "model/whole_run.hpp"

namespace laptime::detail {
namespace {

constexpr std::size_t most_warnings = 32;
// Keeps a scaled total within what a saved profile may hold.
constexpr double longest_ms = 1e100;

bool has_timed_call(const Times& times, std::uint64_t timed_calls) {
  return timed_calls > 0 || !times.histogram.empty();
}

void add_per_call_figures(Times& sum, const Times& more) {
  // A file written by another program may lack any of them, and then so does the sum.
  const bool has_histograms = !sum.histogram.empty() && !more.histogram.empty();
  const auto longer = [&](double one, double other) {
    return has_histograms || std::min(one, other) > 0 ? std::max(one, other) : 0;
  };
  sum.first_ms = longer(sum.first_ms, more.first_ms);
  sum.min_ms = std::min(sum.min_ms, more.min_ms);
  sum.max_ms = longer(sum.max_ms, more.max_ms);
  sum.median_ms = sum.p99_ms = 0;
  if (!has_histograms) return sum.histogram.clear();
  add_bins(sum.histogram, more.histogram);
}

void add_totals(Times& sum, const Times& more) {
  sum.total_ms += more.total_ms;
  sum.self_ms += more.self_ms;
  sum.estimated |= more.estimated;
  sum.error_ms += more.error_ms;
}

void add_times(Times& sum, bool sum_is_timed, const Times& more, bool more_is_timed) {
  if (!sum_is_timed) {
    add_totals(sum, std::exchange(sum, more));
    return normalize(sum.histogram);
  }
  add_totals(sum, more);
  if (more_is_timed) add_per_call_figures(sum, more);
}

/// The factor that scales the timed part of `all` up to the whole. Empty if no part was timed.
std::optional<double> scale_factor(double all, double untimed) {
  return all > untimed ? std::optional(all / (all - untimed)) : std::nullopt;
}

/// Adds everything but the name and the children.
void add_region(Region& sum, const Region& more) {
  add_times(sum.host, has_timed_call(sum.host, sum.timed_calls), more.host,
            has_timed_call(more.host, more.timed_calls));
  if (more.device) {
    const bool is_timed = sum.device.has_value();
    add_times(is_timed ? *sum.device : sum.device.emplace(), is_timed, *more.device, true);
  }
  sum.calls += more.calls;
  sum.timed_calls += more.timed_calls;
  sum.captured_calls += more.captured_calls;
  sum.open_calls += more.open_calls;
  sum.threads = std::max(sum.threads, more.threads);  // Executors may well share their threads.
  sum.bytes += more.bytes;
  sum.flops += more.flops;
  sum.wait_ms += more.wait_ms;
  sum.open_ms = std::max(sum.open_ms, more.open_ms);
  sum.worker_ms += more.worker_ms;
  add_history(sum.history, more.history);
}

void add_timer(std::optional<TimerSpans>& sum, const TimerSpans& more) {
  const bool is_first = !sum;
  TimerSpans& spans = is_first ? sum.emplace() : *sum;
  add_times(spans, !is_first, more, true);
  spans.calls += more.calls;
  if (!is_first && !spans.histogram.empty()) set_percentiles(spans);
}

}  // namespace

void Merger::add(const ExecutorProfile& executor, const Visit& visit) {
  add_to_summary(executor);
  walk_regions(executor.regions, std::size_t{0}, [&](const Region& region, std::size_t parent) {
    const std::size_t entry = add_to_entry(parent, region);
    if (visit) visit(entry, region);
    return entry;
  });
}

void Merger::add_to_summary(const ExecutorProfile& executor) {
  if (added_++ == 0) {
    summary_.label = executor.label;
    summary_.kind = executor.kind;
    summary_.device = executor.device;
    summary_.hostname = executor.hostname;
    summary_.rank = executor.rank;
    summary_.asynchronous = executor.asynchronous;
  }
  if (is_asynchronous(executor) && !is_asynchronous(summary_)) summary_.asynchronous = true;
  if (executor.run && (!summary_.run || is_later(*executor.run, *summary_.run))) {
    summary_.run = executor.run;
  }
  if (executor.timer && executor.timer->calls > 0) add_timer(summary_.timer, *executor.timer);
  if (summary_.device != executor.device) summary_.device = "several devices";
  if (summary_.hostname != executor.hostname) summary_.hostname = "several hosts";
  summary_.overhead_ms += executor.overhead_ms;
  summary_.shared_stream |= executor.shared_stream;
  summary_.timeline.stream_per_thread |= executor.timeline.stream_per_thread;
  HardwareLimits& hardware = summary_.hardware;
  if (executor.hardware.bandwidth_gbs > 0) {
    hardware.bandwidth_gbs += (executor.hardware.bandwidth_gbs - hardware.bandwidth_gbs) /
                              static_cast<double>(++with_bandwidth_);
  }
  hardware.cache_bytes = std::max(hardware.cache_bytes, executor.hardware.cache_bytes);
  hardware.resolution_ms = std::max(hardware.resolution_ms, executor.hardware.resolution_ms);
  for (const std::string& warning : executor.warnings) {
    if (added_ > 1 && summary_.warnings.size() > most_warnings) break;
    if (!warnings_seen_.insert(warning).second) continue;
    const bool is_last = added_ > 1 && summary_.warnings.size() == most_warnings;
    summary_.warnings.push_back(is_last ? "Further warnings are left out here." : warning);
  }
}

std::size_t Merger::add_to_entry(std::size_t parent, const Region& region) {
  const auto [known, is_new] =
      by_parent_and_name_.try_emplace(std::to_string(parent) + '/' + region.name, entries_.size());
  const std::size_t index = known->second;
  if (is_new) {
    entries_.emplace_back().region.name = region.name;
    entries_.back().parent = parent;
    entries_[parent].children.push_back(index);
  }
  Entry& entry = entries_[index];
  entry.is_sum = !is_new;
  add_region(entry.region, region);
  if (!region.device) {
    entry.off_device.calls += region.calls;
    entry.off_device.timed_calls += region.timed_calls;
    entry.off_device.bytes += region.bytes;
    entry.off_device.flops += region.flops;
  }
  return index;
}

/// Where only some executors have a device time for a region, scales it up to stand for them all,
/// but not beyond the device time of the region around it.
void Merger::scale_device_totals(std::vector<Region>& regions) const {
  std::vector<double> room_inside_ms(regions.size(), longest_ms);
  for (std::size_t index = 1; index < regions.size(); ++index) {
    Region& region = regions[index];
    const OffDevice& off = entries_[index].off_device;
    const double room_ms = room_inside_ms[entries_[index].parent];
    if (region.device && off.calls > 0) {
      // Scaling by work, where there is any, keeps the rates that were measured.
      const auto by_calls =
          scale_factor(static_cast<double>(region.calls), static_cast<double>(off.calls));
      const double factor =
          scale_factor(region.bytes, off.bytes)
              .value_or(scale_factor(region.flops, off.flops).value_or(by_calls.value_or(1)));
      Times& times = *region.device;
      times.total_ms = std::max(times.total_ms, std::min(factor * times.total_ms, room_ms));
      times.estimated = true;
      times.error_ms = std::numeric_limits<double>::infinity();
      region.timed_calls -= off.timed_calls;
    }
    room_inside_ms[index] = region.device ? region.device->total_ms : room_ms;
  }
}

/// Works out a self time anew where the region's total or a child's was scaled.
void Merger::correct_device_self_times(std::vector<Region>& regions) const {
  std::vector<double> device_ms(regions.size());  // The children's, for a region that has none.
  for (std::size_t index = regions.size(); index-- > 1;) {
    const Entry& entry = entries_[index];
    bool is_scaled = entry.off_device.calls > 0;
    double inside_ms = 0;
    for (const std::size_t child : entry.children) {
      inside_ms += device_ms[child];
      is_scaled |= entries_[child].off_device.calls > 0;
    }
    std::optional<Times>& times = regions[index].device;
    device_ms[index] = times ? times->total_ms : inside_ms;
    if (times && is_scaled && entry.is_sum) {
      times->self_ms = std::max(times->total_ms - inside_ms, 0.0);
    }
  }
}

std::vector<Region> Merger::regions_by_entry() const {
  std::vector<Region> regions;
  regions.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    Region& region = regions.emplace_back(entry.region);
    if (!entry.is_sum) continue;
    for (Times* times : {&region.host, region.device ? &*region.device : nullptr}) {
      if (times != nullptr && !times->histogram.empty()) set_percentiles(*times);
    }
  }
  scale_device_totals(regions);
  correct_device_self_times(regions);
  return regions;
}

ExecutorProfile Merger::merged() const {
  std::vector<Region> regions = regions_by_entry();
  for (std::size_t index = regions.size(); index-- > 0;) {
    for (const std::size_t child : children(index)) {
      regions[index].children.push_back(std::move(regions[child]));
    }
  }
  ExecutorProfile executor = summary_;
  executor.regions = std::move(regions[0].children);
  return executor;
}

}  // namespace laptime::detail
