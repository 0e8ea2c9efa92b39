#include "model/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "model/figures.hpp"
#include "model/histogram.hpp"
#include "model/history.hpp"
#include "model/kernels.hpp"
#include "model/launch_records.hpp"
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

/// Whether the region may have counted one of `kernels` under "[other kernels]".
bool may_hide_launches_of(const Region& region, const std::vector<KernelTimes>& kernels) {
  return lists_kernel(region, other_kernels) &&
         !std::all_of(kernels.begin(), kernels.end(),
                      [&](const KernelTimes& kernel) { return lists_kernel(region, kernel.name); });
}

/// Comes before the calls are added. A part without an idle time leaves the sum without one.
void add_kernels(Region& sum, const Region& more) {
  for (const KernelTimes& kernel : more.kernels) {
    add_launches(kernel_named(sum.kernels, kernel.name), kernel);
  }
  sort_longest_first(sum.kernels);
  const bool is_first = sum.calls + sum.open_calls == 0 && sum.busy_ms == 0;
  if (more.idle_ms && (is_first || sum.idle_ms)) {
    sum.idle_ms = sum.idle_ms.value_or(0) + *more.idle_ms;
  } else {
    sum.idle_ms.reset();
  }
  sum.busy_ms += more.busy_ms;
  sum.kernels_incomplete |= more.kernels_incomplete || may_hide_launches_of(more, sum.kernels);
}

/// Adds everything but the name, the lane, the counters and the children.
void add_region(Region& sum, const Region& more) {
  add_kernels(sum, more);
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
  if (sum.flops <= 0 && (more.flops > 0 || sum.precision.empty())) sum.precision = more.precision;
  if (more.flops > 0 && more.precision != sum.precision) sum.precision.clear();
  sum.flops += more.flops;
  sum.wait_ms += more.wait_ms;
  sum.open_ms = std::max(sum.open_ms, more.open_ms);
  sum.worker_ms += more.worker_ms;
  add_history(sum.history, more.history);
}

void set_percentiles_of_sum(Region& region) {
  for (Times* times : {&region.host, region.device ? &*region.device : nullptr}) {
    if (times != nullptr && !times->histogram.empty()) set_percentiles(*times);
  }
}

void add_timer(std::optional<TimerSpans>& sum, const TimerSpans& more) {
  const bool is_first = !sum;
  TimerSpans& spans = is_first ? sum.emplace() : *sum;
  add_times(spans, !is_first, more, true);
  spans.calls += more.calls;
  if (!is_first && !spans.histogram.empty()) set_percentiles(spans);
}

}  // namespace

void RegionSum::add(const Region& region) {
  add_region(sum_, region);
  ++added_;
}

Region RegionSum::sum() const {
  Region region = sum_;
  if (added_ > 1) set_percentiles_of_sum(region);
  return region;
}

void Merger::add(const ExecutorProfile& executor, const Visit& visit) {
  add_to_summary(executor);
  for (const Region& span : executor.spans) add_span(span);
  const bool knows_launches = has_every_launch(executor);
  const bool lacks_records = may_have_lost_all_kernels(executor);
  may_lack_kernels_outside_ |= may_have_lost_kernels_outside(executor);
  walk_regions(executor.regions, std::size_t{0}, [&](const Region& region, std::size_t parent) {
    const std::size_t entry = add_to_entry(parent, region);
    entries_[entry].has_part_without_records |= lacks_records;
    has_kernels_ |= !region.kernels.empty();
    if (!region.device && !(knows_launches && took_no_device_time(region))) {
      OffDevice& off = entries_[entry].off_device;
      off.calls += region.calls;
      off.timed_calls += region.timed_calls;
      off.bytes += region.bytes;
      off.flops += region.flops;
    }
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
    summary_.kernels_complete = true;
  }
  summary_.kernels_complete &= executor.kernels_complete;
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
  hardware_.add(executor);
  summary_.hardware = hardware_.limits();
  for (const std::string& warning : executor.warnings) add_warning(warning);
}

void Merger::add_warning(const std::string& warning) {
  if (added_ > 1 && summary_.warnings.size() > most_warnings) return;
  if (!warnings_seen_.insert(warning).second) return;
  const bool is_last = added_ > 1 && summary_.warnings.size() == most_warnings;
  summary_.warnings.push_back(is_last ? "Further warnings are left out here." : warning);
}

void Merger::add_span(const Region& span) {
  const auto [known, is_new] = spans_by_name_.try_emplace(span.name, summary_.spans.size());
  if (is_new) summary_.spans.emplace_back().name = span.name;
  Region& sum = summary_.spans[known->second];
  add_region(sum, span);
  if (!is_new && !sum.host.histogram.empty()) set_percentiles(sum.host);
}

void Merger::add_counters(Region& sum, const Region& more) {
  for (const auto& [name, amount] : more.counters) {
    if (sum.counters.size() < most_counters || sum.counters.count(name) > 0) {
      sum.counters[name] += amount;
    } else {
      add_warning(fmt::format("Counters past the limit of {} names for a region were left out.",
                              most_counters));
    }
  }
}

void Merger::add_entry(std::size_t parent, const Region& region) {
  std::size_t on_lane = parent;
  while (on_lane != 0 && entries_[on_lane].region.lane != region.lane) {
    on_lane = entries_[on_lane].parent;
  }
  if (entries_[parent].region.lane != region.lane) {
    for (std::size_t above = parent; above != 0 && !entries_[above].holds_other_lanes;
         above = entries_[above].parent) {
      entries_[above].holds_other_lanes = true;
    }
  }
  entries_[parent].children.push_back(entries_.size());
  Entry& entry = entries_.emplace_back();
  entry.region.name = region.name;
  entry.region.lane = region.lane;
  entry.parent = parent;
  entry.parent_on_lane = on_lane;
}

std::size_t Merger::add_to_entry(std::size_t parent, const Region& region) {
  const auto [known, is_new] =
      entries_by_key_.try_emplace(child_key(parent, region), entries_.size());
  const std::size_t index = known->second;
  if (is_new) add_entry(parent, region);
  Entry& entry = entries_[index];
  entry.is_sum = !is_new;
  add_region(entry.region, region);
  add_counters(entry.region, region);
  return index;
}

/// Where only some executors have a device time for a region, scales it up to stand for them all,
/// but not beyond the device time of the region around it on its lane.
void Merger::scale_device_totals(std::vector<Region>& regions) const {
  std::vector<double> room_inside_ms(regions.size(), longest_ms);
  for (std::size_t index = 1; index < regions.size(); ++index) {
    Region& region = regions[index];
    const OffDevice& off = entries_[index].off_device;
    const double room_ms = room_inside_ms[entries_[index].parent_on_lane];
    if (region.device && off.calls > 0) {
      // Scaling by work, where there is any, keeps the rates that were measured. Work that includes
      // other lanes' says nothing about this one's time.
      double factor =
          scale_factor(static_cast<double>(region.calls), static_cast<double>(off.calls))
              .value_or(1);
      if (!entries_[index].holds_other_lanes) {
        factor = scale_factor(region.bytes, off.bytes)
                     .value_or(scale_factor(region.flops, off.flops).value_or(factor));
      }
      // The others may well have launched nothing.
      if (is_timed_by_kernels(region) && off.bytes <= 0 && off.flops <= 0) factor = 1;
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
  std::vector<double> inside_ms(regions.size());
  std::vector<bool> has_scaled_child(regions.size());
  for (std::size_t index = regions.size(); index-- > 1;) {
    const Entry& entry = entries_[index];
    const bool is_scaled = entry.off_device.calls > 0;
    std::optional<Times>& times = regions[index].device;
    if (times && (is_scaled || has_scaled_child[index]) && entry.is_sum) {
      times->self_ms = std::max(times->total_ms - inside_ms[index], 0.0);
    }
    inside_ms[entry.parent_on_lane] += times ? times->total_ms : inside_ms[index];
    if (is_scaled) has_scaled_child[entry.parent_on_lane] = true;
  }
}

std::vector<Region> Merger::regions_by_entry() const {
  std::vector<Region> regions;
  regions.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    Region& region = regions.emplace_back(entry.region);
    if (entry.is_sum) set_percentiles_of_sum(region);
    region.kernels_incomplete |= has_kernels_ && entry.has_part_without_records;
    if (may_lack_kernels_outside_ && region.name == kernels_outside_regions && region.device) {
      region.kernels_incomplete = region.device->estimated = true;
      region.device->error_ms = std::numeric_limits<double>::infinity();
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
