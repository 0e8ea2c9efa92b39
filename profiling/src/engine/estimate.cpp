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

  void add_measured(double more_ms) {
    measured_ms += more_ms;
    ms += more_ms;
  }
};

Estimate fill(Times& times, const Tally::Clock& clock, std::uint64_t calls, double ms_per_unit) {
  const auto to_ms = [&](std::uint64_t value) { return static_cast<double>(value) * ms_per_unit; };
  const DurationSums& sums = clock.sums;
  Estimate total{&times, to_ms(sums.total), to_ms(sums.total)};
  times.estimated = sums.count < calls;
  if (sums.count == 0) return total;
  times.first_ms = to_ms(sums.first);
  times.min_ms = to_ms(std::min(sums.first, sums.later_min));
  times.max_ms = to_ms(std::max(sums.first, sums.later_max));
  for (const auto& [value, count] : clock.bins) times.histogram.push_back({to_ms(value), count});
  normalize(times.histogram);
  set_percentiles(times);
  if (times.estimated) {
    const auto untimed = static_cast<double>(calls - sums.count);
    const Guess call = guess_untimed_call(clock, untimed);
    total.ms += untimed * call.mean * ms_per_unit;
    times.error_ms = untimed * call.error * ms_per_unit;
  }
  return total;
}

class Estimator {
 public:
  Estimator(const Tally& tally, double ms_per_tick)
      : entries_(tally.nodes()),
        ms_per_tick_(ms_per_tick),
        host_(entries_.size()),
        device_(entries_.size()) {}

  std::vector<Region> run() {
    Region root;
    build_children(0, root);
    settle(host_, 0);
    settle(device_, 0);
    const double outside_ms =
        std::max(to_ms(entries_[0].open_for) - sum_of_children(host_, 0).ms, 0.0);
    allow_for_hidden_calls(host_, 0, outside_ms);
    allow_for_hidden_calls(device_, 0, outside_ms + sum_of_children(host_, 0).ms);
    limit_waits(root);
    return std::move(root.children);
  }

 private:
  void build(std::size_t index, Region& region) {
    const Tally::Entry& entry = entries_[index];
    region.name = entry.name;
    region.calls = entry.calls;
    region.timed_calls = entry.meant_for_device ? entry.device.sums.count : entry.host.sums.count;
    region.captured_calls = entry.captured_calls;
    region.open_calls = entry.open_calls;
    region.threads = entry.threads;
    region.bytes = entry.bytes;
    region.flops = entry.flops;
    region.wait_ms = to_ms(entry.waited);
    host_[index] = fill(region.host, entry.host, entry.calls, ms_per_tick_);
    if (region.host.estimated) use_what_is_known_of_skipped_calls(host_[index], entry);
    host_[index].add_measured(to_ms(entry.open_for));
    if (entry.device.sums.count > 0) {
      device_[index] = fill(region.device.emplace(), entry.device, entry.calls, ms_per_ns);
      device_[index].add_measured(static_cast<double>(entry.open_device_ns) * ms_per_ns);
      // Calls that were meant to be timed were not left out by chance, so nothing bounds them.
      if (entry.device.sums.count < entry.host.sums.count) {
        region.device->error_ms = std::numeric_limits<double>::infinity();
      }
    }
    build_children(index, region);
  }

  void build_children(std::size_t index, Region& region) {
    const std::vector<std::size_t>& children = entries_[index].children;
    region.children.resize(children.size());
    for (std::size_t position = 0; position < children.size(); ++position) {
      Region& child = region.children[position];
      build(children[position], child);
      region.bytes += child.bytes;
      region.flops += child.flops;
      region.wait_ms += child.wait_ms;
    }
    cover_children(host_, index);
    cover_children(device_, index);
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

  Estimate sum_of_children(const std::vector<Estimate>& totals, std::size_t index) const {
    Estimate sum;
    for (const std::size_t child : entries_[index].children) {
      sum.measured_ms += totals[child].measured_ms;
      sum.ms += totals[child].ms;
    }
    return sum;
  }

  /// A region took at least what was measured inside it.
  void cover_children(std::vector<Estimate>& totals, std::size_t index) const {
    const Estimate children = sum_of_children(totals, index);
    Estimate& total = totals[index];
    const bool has_own_time = total.times != nullptr && total.measured_ms > 0;
    total.measured_ms = std::max(total.measured_ms, children.measured_ms);
    total.ms = std::max(total.ms, has_own_time ? children.measured_ms : children.ms);
  }

  /// Where scaled children outgrow their parent, their scaled parts shrink to fit.
  void settle(std::vector<Estimate>& totals, std::size_t index) const {
    const Estimate& total = totals[index];
    const Estimate children = sum_of_children(totals, index);
    const double scaled_ms = children.ms - children.measured_ms;
    const bool outgrown = children.ms > total.ms && scaled_ms > 0;
    const double kept = outgrown ? std::max(total.ms - children.measured_ms, 0.0) / scaled_ms : 1;
    for (const std::size_t position : entries_[index].children) {
      Estimate& child = totals[position];
      const double cut_ms = (1 - kept) * (child.ms - child.measured_ms);
      child.ms -= cut_ms;
      if (child.times != nullptr && child.times->estimated) child.times->error_ms += cut_ms;
      settle(totals, position);
    }
    if (total.times == nullptr) return;
    total.times->total_ms = total.ms;
    total.times->self_ms = std::max(total.ms - children.ms, 0.0);
    // With no timed call, nothing bounds what the region took beside its children.
    if (total.times->estimated && total.times->histogram.empty()) total.times->error_ms = total.ms;
  }

  /// A slow stretch of skipped calls may be a long call or a pause between calls. It can be the
  /// former only as far as the parent has `room_ms` that its children do not explain.
  void allow_for_hidden_calls(const std::vector<Estimate>& totals, std::size_t parent,
                              double room_ms) const {
    for (const std::size_t index : entries_[parent].children) {
      Times* times = totals[index].times;
      const double hidden_ms = std::min(to_ms(entries_[index].skipped.slow_stretches), room_ms);
      if (times != nullptr && times->estimated) times->error_ms += hidden_ms;
      allow_for_hidden_calls(totals, index,
                             times != nullptr ? times->self_ms + hidden_ms : room_ms);
    }
  }

  /// Waits are always measured, whereas the host total may be an estimate.
  static void limit_waits(Region& region) {
    region.wait_ms = std::min(region.wait_ms, region.host.total_ms);
    for (Region& child : region.children) limit_waits(child);
  }

  const std::deque<Tally::Entry>& entries_;
  double ms_per_tick_;
  std::vector<Estimate> host_;
  std::vector<Estimate> device_;
};

}  // namespace

std::vector<Region> estimate_regions(const Tally& tally, double ms_per_tick) {
  return Estimator(tally, ms_per_tick).run();
}

}  // namespace laptime::detail
