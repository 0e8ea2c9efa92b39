#include "runtime/tracing/kernel_tree.hpp"

#include <fmt/format.h>

#include <laptime/profiling/options.hpp>
#include <limits>

#include "model/kernels.hpp"
#include "model/launch_records.hpp"

namespace laptime::detail {
namespace {

/// Bounds the memory of a program that keeps making streams. Further ones have no idle time.
constexpr std::size_t most_streams = 4096;

/// Events and the tracer have different clocks, so a span may be a little short of its kernels.
bool fits_in_span(double busy_ms, double span_ms) { return busy_ms <= 1.01 * span_ms + 0.002; }

}  // namespace

KernelTree::Site& KernelTree::child(Site& parent, const std::string& lane,
                                    const std::string& name) {
  const auto known = parent.children.find({lane, name});
  if (known != parent.children.end()) return *known->second;
  if (sites_.size() > limits::regions_per_thread) return parent;
  Site& site = sites_.emplace_back();
  site.parent = &parent != &root() ? &parent : nullptr;
  site.lane = lane;
  return *(parent.children[{lane, name}] = &site);
}

void KernelTree::add(Site& site, const ActivityRecord& work) noexcept try {
  if (work.start_ns <= 0 || work.end_ns < work.start_ns) return lose(site);
  add_launches(kernel_named(site.kernels, work.name), one_launch(work.duration_ms()));
  const Stream stream{work.device, work.stream};
  for (Site* around = &site; around != nullptr; around = around->parent) {
    // A span covers only its own lane.
    if (has_spans_ && around->lane != site.lane) {
      if (launchers_.count(stream) > 0) around->streams_of_other_lanes.insert(stream);
      continue;
    }
    around->busy.add(work.start_ns, work.end_ns);
    if (!has_spans_ && around != &site) around->busy_in_children.add(work.start_ns, work.end_ns);
    if (!around->stream) around->stream = stream;
    around->has_several_streams |= around->stream != stream;
  }
} catch (const std::bad_alloc&) {
  lose(site);
}

void KernelTree::note_launcher(const ActivityRecord& work) noexcept try {
  const Stream stream{work.device, work.stream};
  if (launchers_.size() >= most_streams && launchers_.count(stream) == 0) return;
  auto& launcher = launchers_.try_emplace(stream, work.thread).first->second;
  if (launcher != work.thread) launcher.reset();
} catch (const std::bad_alloc&) {
  count_lost(1);
}

/// Otherwise its spans may overlap each other, or hold work that is not in its busy time.
bool KernelTree::has_stream_to_itself(const Site& site) const {
  if (!site.stream || site.has_several_streams || site.held_other_profiler) return false;
  const auto launcher = launchers_.find(*site.stream);
  return launcher != launchers_.end() && launcher->second.has_value() &&
         site.streams_of_other_lanes.count(*site.stream) == 0;
}

void KernelTree::lose(Site& site) noexcept {
  ++lost_in_sites_;
  for (Site* around = &site; around != nullptr; around = around->parent) around->has_loss = true;
}

void KernelTree::describe(Region& region, const Site& site, bool is_complete) const {
  region.kernels = site.kernels;
  sort_longest_first(region.kernels);
  region.busy_ms = to_ms(site.busy.covered_ns());
  region.kernels_incomplete = !is_complete || site.has_loss;
  if (region.busy_ms == 0) return;
  is_complete = !region.kernels_incomplete && !site.may_count_twice();
  if (!has_spans_ && region.lane.empty()) {
    Times& times = region.device.emplace();
    times.total_ms = region.busy_ms;
    times.self_ms = std::max(region.busy_ms - to_ms(site.busy_in_children.covered_ns()), 0.0);
    times.estimated = !is_complete;
    if (!is_complete) times.error_ms = std::numeric_limits<double>::infinity();
  } else if (site.may_count_twice()) {
    region.busy_ms = 0;
  } else if (is_complete && region.device && !region.device->estimated && region.open_calls == 0 &&
             site.openings == region.calls + region.captured_calls && has_stream_to_itself(site) &&
             fits_in_span(region.busy_ms, region.device->total_ms)) {
    region.idle_ms = std::max(region.device->total_ms - region.busy_ms, 0.0);
  }
}

void KernelTree::add_to(ExecutorProfile& executor, bool is_current) const {
  const bool is_complete = is_current && lost_anywhere_ == 0 && !has_missed_thread_;
  // Only `laptime run` records from start to end. A CUDA executor's owner can switch it at will.
  executor.kernels_complete = !has_spans_ && is_complete && lost_in_sites_ == 0;
  const Site never_tagged;
  std::vector<std::pair<std::vector<Region>*, const Site*>> lists{{&executor.regions, &sites_[0]}};
  while (!lists.empty()) {
    const auto [regions, parent] = lists.back();
    lists.pop_back();
    for (Region& region : *regions) {
      const auto found = parent->children.find({region.lane, region.name});
      const Site* const site = found != parent->children.end() ? found->second : &never_tagged;
      describe(region, *site, is_complete);
      // The span would hold other threads' kernels, which are no idle time.
      if (executor.shared_stream) region.idle_ms.reset();
      lists.emplace_back(&region.children, site);
    }
  }
  if (!sites_[0].kernels.empty()) {
    Region& outside = executor.regions.emplace_back();
    outside.name = kernels_outside_regions;
    outside.calls = outside.timed_calls = 1;
    describe(outside, sites_[0], is_complete);
  }
  if (!is_current) {
    executor.warnings.emplace_back(
        "This profile was taken without asking CUPTI for its records, so the latest kernels are "
        "missing, and no idle time is shown.");
  }
  if (std::any_of(sites_.begin(), sites_.end(),
                  [](const Site& site) { return site.may_count_twice(); })) {
    executor.warnings.emplace_back(
        "Records of several streams came too far out of order to count their overlap once. Those "
        "regions have no busy time, or an estimated device time that may be too high.");
  }
  if (has_missed_thread_) {
    executor.warnings.emplace_back(
        "Another thread was inside a region at the reset, or as the recording began. That region "
        "lacks its kernels until the thread next opened or closed one, and no idle time is shown.");
  }
  if (const std::uint64_t lost = lost_in_sites_ + lost_anywhere_; lost > 0) {
    executor.warnings.push_back(fmt::format(
        "Kernel records lost: at least {}. They were still running when a profile was taken, found "
        "no room or had no known launch. Kernels' totals are too low, and idle times are left out "
        "where they would be wrong.",
        lost));
  }
}

}  // namespace laptime::detail
