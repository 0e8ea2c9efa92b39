#include "engine/estimate.hpp"

#include <algorithm>
#include <laptime/profiling/options.hpp>
#include <limits>

#include "model/histogram.hpp"

namespace laptime::detail {
namespace {

constexpr double ms_per_ns = 1e-6;
constexpr double unlimited = std::numeric_limits<double>::infinity();

/// One region's total on one clock.
struct Estimate {
  Times* times = nullptr;  ///< Null where no call was timed; the children's totals pass through.
  double measured_ms = 0;  ///< This part of `ms` may not shrink.
  double ms = 0;
  double below_ms = 0;  ///< These three are as in UntimedCalls.
  double above_ms = 0;
  double unexplained_ms = 0;
  bool is_complete = false;  ///< Whether it covers all calls, also those that are open.
  double most_ms = 0;        ///< What the children can have taken together.
  double children_measured_ms = 0;
  double children_ms = 0;
  double children_least_ms = 0;

  void add_measured(double more_ms) {
    measured_ms += more_ms;
    ms += more_ms;
  }

  double least_ms() const { return std::max(ms - below_ms, measured_ms); }
};

void fill(Estimate& total, Times& times, const Tally::Clock& clock, std::uint64_t calls,
          double ms_per_unit) {
  times = times_of(clock, ms_per_unit);
  times.estimated = clock.sums.count < calls;
  total.times = &times;
  total.add_measured(times.total_ms);
  if (!times.estimated) return;
  const UntimedCalls& untimed = clock.untimed;
  const double lost_calls = static_cast<double>(calls - clock.sums.count) - untimed.calls;
  total.ms += (untimed.total + lost_calls * clock.sums.later_mean()) * ms_per_unit;
  total.below_ms = lost_calls > 0 ? unlimited : untimed.below * ms_per_unit;
  total.above_ms = lost_calls > 0 ? unlimited : untimed.above * ms_per_unit;
  total.unexplained_ms = untimed.unexplained * ms_per_unit;
}

/// Entries come after their parents, so a loop down the indices sees children first, and a loop up
/// sees parents first. Recursion would overflow a small stack.
class Estimator {
 public:
  Estimator(Tally& tally, const std::vector<std::string>& lane_names, double ms_per_tick)
      : entries_(tally.entries()),
        lane_names_(lane_names),
        ms_per_tick_(ms_per_tick),
        regions_(entries_.size()),
        host_(entries_.size()),
        device_(entries_.size() + limits::lanes + 1) {
    // The outermost regions of the host, and of each lane, lie within the threads' time so far.
    const auto make_root = [&](Estimate& root, bool has_finished) {
      root.ms = root.most_ms = has_finished ? to_ms(entries_[0].open_for) : unlimited;
    };
    make_root(host_[0], true);
    for (std::size_t index = entries_.size(); index < device_.size(); ++index) {
      make_root(device_[index], tally.has_device_ends());
    }
  }

  std::vector<Region> run() {
    for (std::size_t index = entries_.size() - 1; index > 0; --index) {
      build(index);
      cover_children(host_, index);
      cover_children(device_, index);
    }
    for (std::size_t index = 1; index < entries_.size(); ++index) {
      fit_into_parent(host_, index);
      fit_into_parent(device_, index);
    }
    return assemble();
  }

 private:
  void build(std::size_t index) {
    Tally::Entry& entry = entries_[index];
    Region& region = regions_[index];
    region.name = std::move(entry.name);
    if (entry.lane != 0) region.lane = lane_names_.at(entry.lane - 1U);
    region.calls = entry.calls;
    region.timed_calls = entry.meant_for_device ? entry.device.sums.count : entry.host.sums.count;
    // A thread that a signal stopped may have timed a call that it had yet to count.
    region.timed_calls = std::min(region.timed_calls, region.calls);
    region.captured_calls = entry.captured_calls;
    region.open_calls = entry.open_calls;
    region.open_ms = to_ms(entry.longest_open);
    region.threads = entry.threads;
    region.history = std::move(entry.history);
    region.bytes += entry.bytes;
    region.flops += entry.flops;
    region.wait_ms += to_ms(entry.waited);
    Region& parent = regions_[entry.parent];
    for (const auto& [name, amount] : entry.counters) region.counters[name] += amount;
    for (const auto& [name, amount] : region.counters) parent.counters[name] += amount;
    parent.bytes += region.bytes;
    parent.flops += region.flops;
    parent.wait_ms += region.wait_ms;

    fill(host_[index], region.host, entry.host, entry.calls, ms_per_tick_);
    host_[index].add_measured(to_ms(entry.open_for));
    if (region.host.estimated) host_[index].add_measured(to_ms(entry.waited_in_skipped_calls));
    host_[index].is_complete = entry.open_skipped_calls == 0;
    if (entry.device.sums.count == 0) return;
    fill(device_[index], region.device.emplace(), entry.device, entry.calls, ms_per_ns);
    device_[index].add_measured(static_cast<double>(entry.open_device_ns) * ms_per_ns);
    device_[index].is_complete = entry.open_calls == 0;
  }

  /// A device span holds only what ran on its own lane. The lanes' roots follow the entries.
  Estimate& parent_of(std::vector<Estimate>& totals, std::size_t index) const {
    const Tally::Entry& entry = entries_[index];
    if (&totals == &host_) return totals[entry.parent];
    return totals[entry.parent_on_lane != 0 ? entry.parent_on_lane : entries_.size() + entry.lane];
  }

  double to_ms(Ticks ticks) const { return static_cast<double>(ticks) * ms_per_tick_; }

  /// A region took at least what was measured inside it.
  void cover_children(std::vector<Estimate>& totals, std::size_t index) const {
    Estimate& total = totals[index];
    const bool has_own_time = total.times != nullptr && total.measured_ms > 0;
    const double own_ms = total.ms;
    total.measured_ms = std::max(total.measured_ms, total.children_measured_ms);
    total.ms = std::max(total.ms, has_own_time ? total.children_measured_ms : total.children_ms);
    if (!has_own_time) total.below_ms = total.ms - std::max(own_ms, total.children_least_ms);
    Estimate& parent = parent_of(totals, index);
    parent.children_measured_ms += total.measured_ms;
    parent.children_ms += total.ms;
    parent.children_least_ms += total.least_ms();
  }

  /// Unexplained time can belong to a region only as far as its parent has room for it. And where
  /// scaled children outgrow their parent, their scaled parts shrink to fit.
  void fit_into_parent(std::vector<Estimate>& totals, std::size_t index) const {
    const Estimate& parent = parent_of(totals, index);
    Estimate& total = totals[index];
    const double siblings_ms = parent.children_least_ms - total.least_ms();
    const double room_ms = std::max(parent.most_ms - siblings_ms - total.ms, 0.0);
    const double above_ms =
        std::max(total.above_ms, std::min(total.above_ms + total.unexplained_ms, room_ms));
    total.most_ms = total.ms + (total.is_complete ? above_ms : std::max(above_ms, room_ms));

    const double scaled_ms = parent.children_ms - parent.children_measured_ms;
    const bool outgrown = parent.children_ms > parent.ms && scaled_ms > 0;
    const double kept =
        outgrown ? std::max(parent.ms - parent.children_measured_ms, 0.0) / scaled_ms : 1;
    const double cut_ms = (1 - kept) * (total.ms - total.measured_ms);
    total.ms -= cut_ms;
    if (total.times == nullptr) return;
    Times& times = *total.times;
    times.total_ms = total.ms;
    times.self_ms = std::max(total.ms - total.children_ms, 0.0);
    if (times.estimated) times.error_ms = std::max(total.below_ms, above_ms + cut_ms);
  }

  std::vector<Region> assemble() {
    for (std::size_t index = entries_.size(); index-- > 0;) {
      const Tally::Entry& entry = entries_[index];
      Region& region = regions_[index];
      std::reverse(region.children.begin(), region.children.end());
      if (index == 0) break;
      // Waits are always measured, whereas the host total may be an estimate.
      region.wait_ms = std::min(region.wait_ms, region.host.total_ms);
      if (entry.parent == 0 && entry.on_workers > 0) {
        region.worker_ms =
            region.host.total_ms * (entry.on_workers / (entry.on_workers + entry.on_main_thread));
      }
      regions_[entry.parent].children.push_back(std::move(region));
    }
    return std::move(regions_[0].children);
  }

  std::deque<Tally::Entry>& entries_;
  const std::vector<std::string>& lane_names_;
  double ms_per_tick_;
  std::vector<Region> regions_;
  std::vector<Estimate> host_;
  std::vector<Estimate> device_;
};

}  // namespace

Times times_of(const Tally::Clock& clock, double ms_per_unit) {
  const auto to_ms = [&](std::uint64_t value) { return static_cast<double>(value) * ms_per_unit; };
  const DurationSums& sums = clock.sums;
  Times times;
  if (sums.count == 0) return times;
  times.total_ms = times.self_ms = to_ms(sums.total);
  times.first_ms = to_ms(sums.first);
  times.min_ms = to_ms(std::min(sums.first, sums.later_min));
  times.max_ms = to_ms(std::max(sums.first, sums.later_max));
  for (const auto& [value, count] : clock.bins) times.histogram.push_back({to_ms(value), count});
  normalize(times.histogram);
  set_percentiles(times);
  return times;
}

std::vector<Region> estimate_regions(Tally tally, const std::vector<std::string>& lane_names,
                                     double ms_per_tick) {
  return Estimator(tally, lane_names, ms_per_tick).run();
}

}  // namespace laptime::detail
