#include "engine/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/histogram.hpp"

namespace laptime::detail {
namespace {

constexpr double ms_per_ns = 1e-6;
constexpr double standard_errors = 3;

struct Guess {
  double mean;
  double error;
};

/// What one untimed call took.
Guess guess_untimed_call(const Tally::Clock& clock, double untimed) {
  const WeightedSamples& samples = clock.samples;
  const DurationSums& sums = clock.sums;
  constexpr double fewest_samples = 8;
  const double effective_samples =
      samples.weight > 0 ? samples.weight * samples.weight / samples.squared_weight : 0;
  const auto first = static_cast<double>(sums.first);
  if (sums.count == 1) return {first, first};

  const double mean = samples.weight > 0 ? samples.sum / samples.weight
                                         : static_cast<double>(sums.total - sums.first) /
                                               static_cast<double>(sums.count - 1);
  if (effective_samples >= fewest_samples) {
    const double variance = std::max(samples.squared_sum / samples.weight - mean * mean, 0.0);
    const double error = std::sqrt(variance / effective_samples + variance / untimed);
    return {mean, standard_errors * error + samples.corrections / samples.weight};
  }
  // No random sample to speak of, so all that can be said is the range seen.
  return {mean, std::max(mean - static_cast<double>(sums.later_min),
                         static_cast<double>(sums.later_max) - mean)};
}

/// A total, and the part of it that was measured and so may not shrink.
struct Estimate {
  Times* times = nullptr;  ///< Null where no call was timed; the children's totals pass through.
  double measured_ms = 0;
  double ms = 0;
  double children_measured_ms = 0;
  double children_ms = 0;

  void add_measured(double more_ms) {
    measured_ms += more_ms;
    ms += more_ms;
  }
};

void fill(Estimate& total, Times& times, const Tally::Clock& clock, std::uint64_t calls,
          double ms_per_unit) {
  times = times_of(clock, ms_per_unit);
  times.estimated = clock.sums.count < calls;
  total.times = &times;
  total.add_measured(times.total_ms);
  if (!times.estimated || clock.sums.count == 0) return;
  const auto untimed = static_cast<double>(calls - clock.sums.count);
  const Guess call = guess_untimed_call(clock, untimed);
  total.ms += untimed * call.mean * ms_per_unit;
  times.error_ms = untimed * call.error * ms_per_unit;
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
        device_(entries_.size()) {}

  std::vector<Region> run() {
    for (std::size_t index = entries_.size(); index-- > 0;) {
      if (index > 0) build(index);
      cover_children(host_, index);
      cover_children(device_, index);
    }
    fit_into_parents(host_);
    fit_into_parents(device_);
    const double inside_ms = host_[0].children_ms;
    const double outside_ms = std::max(to_ms(entries_[0].open_for) - inside_ms, 0.0);
    allow_for_hidden_calls(host_, outside_ms);
    allow_for_hidden_calls(device_, outside_ms + inside_ms);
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
    if (region.host.estimated) use_what_is_known_of_skipped_calls(host_[index], entry);
    host_[index].add_measured(to_ms(entry.open_for));
    if (entry.device.sums.count == 0) return;
    fill(device_[index], region.device.emplace(), entry.device, entry.calls, ms_per_ns);
    device_[index].add_measured(static_cast<double>(entry.open_device_ns) * ms_per_ns);
    // Calls that were meant to be timed were not left out by chance, so nothing bounds them.
    if (entry.device.sums.count < entry.host.sums.count) {
      region.device->error_ms = std::numeric_limits<double>::infinity();
    }
  }

  /// A device span holds only what ran on its own lane.
  std::size_t parent_of(const std::vector<Estimate>& totals, std::size_t index) const {
    return &totals == &device_ ? entries_[index].parent_on_lane : entries_[index].parent;
  }

  double to_ms(Ticks ticks) const { return static_cast<double>(ticks) * ms_per_tick_; }

  /// They took at least their waits, and at most the stretches of time that hold them.
  void use_what_is_known_of_skipped_calls(Estimate& total, const Tally::Entry& entry) const {
    const double waited_ms = to_ms(entry.skipped.waited);
    const double most_ms = std::max(to_ms(entry.skipped.stretches), waited_ms);
    const bool guess_lacks_waits = entry.host.samples.weight > 0;
    const double guess_ms = total.ms - total.measured_ms + (guess_lacks_waits ? waited_ms : 0);
    total.ms = total.measured_ms + std::clamp(guess_ms, waited_ms, most_ms);
    total.measured_ms += waited_ms;
    total.times->error_ms = std::min(total.times->error_ms, most_ms - waited_ms);
  }

  /// A region took at least what was measured inside it.
  void cover_children(std::vector<Estimate>& totals, std::size_t index) const {
    Estimate& total = totals[index];
    const bool has_own_time = total.times != nullptr && total.measured_ms > 0;
    total.measured_ms = std::max(total.measured_ms, total.children_measured_ms);
    total.ms = std::max(total.ms, has_own_time ? total.children_measured_ms : total.children_ms);
    if (index == 0) return;
    totals[parent_of(totals, index)].children_measured_ms += total.measured_ms;
    totals[parent_of(totals, index)].children_ms += total.ms;
  }

  /// Where scaled children outgrow their parent, their scaled parts shrink to fit.
  void fit_into_parents(std::vector<Estimate>& totals) const {
    for (std::size_t index = 1; index < totals.size(); ++index) {
      const Estimate& parent = totals[parent_of(totals, index)];
      const double scaled_ms = parent.children_ms - parent.children_measured_ms;
      const bool outgrown = parent.children_ms > parent.ms && scaled_ms > 0;
      const double kept =
          outgrown ? std::max(parent.ms - parent.children_measured_ms, 0.0) / scaled_ms : 1;
      Estimate& total = totals[index];
      const double cut_ms = (1 - kept) * (total.ms - total.measured_ms);
      total.ms -= cut_ms;
      if (total.times == nullptr) continue;
      Times& times = *total.times;
      times.total_ms = total.ms;
      times.self_ms = std::max(total.ms - total.children_ms, 0.0);
      if (!times.estimated) continue;
      // With no timed call, nothing bounds what the region took beside its children.
      times.error_ms = times.histogram.empty() ? total.ms : times.error_ms + cut_ms;
    }
  }

  /// A slow stretch of skipped calls may be a long call or a pause between calls. It can be the
  /// former only as far as the parent has room that its children do not explain.
  void allow_for_hidden_calls(const std::vector<Estimate>& totals, double outermost_room_ms) const {
    std::vector<double> room_inside_ms(totals.size(), outermost_room_ms);
    for (std::size_t index = 1; index < totals.size(); ++index) {
      const double room_ms = room_inside_ms[parent_of(totals, index)];
      Times* times = totals[index].times;
      const double hidden_ms = std::min(to_ms(entries_[index].skipped.slow_stretches), room_ms);
      if (times != nullptr && times->estimated) times->error_ms += hidden_ms;
      room_inside_ms[index] = times != nullptr ? times->self_ms + hidden_ms : room_ms;
    }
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
