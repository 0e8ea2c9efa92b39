#include "model/merge.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "model/histogram.hpp"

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

/// `all` over what remains without `part`, if anything does.
std::optional<double> growth(double all, double part) {
  return all > part ? std::optional(all / (all - part)) : std::nullopt;
}

/// All but the name and the children.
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
}

}  // namespace

void Merger::add(const ExecutorProfile& executor, const Visit& visit) {
  if (added_++ == 0) {
    summary_.label = executor.label;
    summary_.kind = executor.kind;
    summary_.device = executor.device;
    summary_.hostname = executor.hostname;
    summary_.rank = executor.rank;
  }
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
  add_regions(0, executor.regions, visit);
}

void Merger::add_regions(std::size_t parent, const std::vector<Region>& regions,
                         const Visit& visit) {
  for (const Region& region : regions) {
    const auto [known, is_new] = by_parent_and_name_.try_emplace(
        std::to_string(parent) + '/' + region.name, entries_.size());
    const std::size_t index = known->second;
    if (is_new) {
      entries_.emplace_back().region.name = region.name;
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
    if (visit) visit(index, region);
    add_regions(index, region.children, visit);
  }
}

std::vector<Region> Merger::children_of(std::size_t parent) const {
  std::vector<Region> regions;
  for (const std::size_t child : entries_[parent].children) {
    const Entry& entry = entries_[child];
    Region& region = regions.emplace_back(entry.region);
    region.children = children_of(child);
    if (!entry.is_sum) continue;
    for (Times* times : {&region.host, region.device ? &*region.device : nullptr}) {
      if (times != nullptr && !times->histogram.empty()) set_percentiles(*times);
    }
  }
  return regions;
}

/// Makes up for executors without device times, and gives the device time of `region` or, if it has
/// none, of its children. `most_ms` is the time of the region around it.
double Merger::scale_device_times(const Entry& entry, Region& region, double most_ms) const {
  const OffDevice& off = entry.off_device;
  if (region.device && off.calls > 0) {
    // By work where there is any, so that rates stay those that were measured.
    const double factor = growth(region.bytes, off.bytes)
                              .value_or(growth(region.flops, off.flops)
                                            .value_or(growth(static_cast<double>(region.calls),
                                                             static_cast<double>(off.calls))
                                                          .value_or(1)));
    Times& times = *region.device;
    times.total_ms = std::max(times.total_ms, std::min(factor * times.total_ms, most_ms));
    times.estimated = true;
    times.error_ms = std::numeric_limits<double>::infinity();
    region.timed_calls -= off.timed_calls;
  }
  bool is_scaled = off.calls > 0;
  double inside_ms = 0;
  for (std::size_t position = 0; position < region.children.size(); ++position) {
    const Entry& inner = entries_[entry.children[position]];
    inside_ms += scale_device_times(inner, region.children[position],
                                    region.device ? region.device->total_ms : most_ms);
    is_scaled |= inner.off_device.calls > 0;
  }
  if (!region.device) return inside_ms;
  if (is_scaled && entry.is_sum) {
    region.device->self_ms = std::max(region.device->total_ms - inside_ms, 0.0);
  }
  return region.device->total_ms;
}

ExecutorProfile Merger::merged() const {
  ExecutorProfile executor = summary_;
  Region root;
  root.children = children_of(0);
  scale_device_times(entries_[0], root, longest_ms);
  executor.regions = std::move(root.children);
  return executor;
}

}  // namespace laptime::detail
