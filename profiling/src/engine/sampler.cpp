#include "engine/sampler.hpp"

#include <algorithm>
#include <utility>

namespace laptime::detail {
namespace {

// The rest of the budget covers the standing debt and what the cost estimate misses.
constexpr double share_spent = 0.75;
// Some calls must be timed even where merely counting the others uses up the budget.
constexpr double least_share_for_timing = 0.2;
// A region is long, and always timed, if timing it takes at most this share of the budget.
constexpr double long_region_share = 0.2;
constexpr double longest_period = 4096;
// A stretch of skipped calls is slow if it takes this many times what a full one usually does.
constexpr double slow_stretch = 2;
// The usual spacing follows about this many calls, and no single stretch far.
constexpr double calls_averaged = 64;
constexpr double largest_step = 4;

}  // namespace

void Sampler::configure(double budget, bool uses_device, const OwnCost& cost,
                        CallTree& tree) noexcept {
  if (budget != budget_) {
    tree.for_each_node([this, now = host_clock::now()](Node& node) {
      node.skipped.merge(unseen_stretch(node, now, calls_per_look_));
      node.sampling = {};
      node.skip = 0;
    });
  }
  budget_ = budget;
  cost_ = cost;
  // Calls that launch work take microseconds, and so can afford more looks at the clock.
  calls_per_look_ = uses_device ? 8 : 32;
}

void Sampler::book(const TimedCall& call, double cost) {
  const Ticks since = booked_until_ == 0 ? 0 : host_clock::between(booked_until_, call.end);
  booked_until_ = call.end;
  const auto skipped = static_cast<double>(call.skipped_calls - skipped_calls_booked_);
  skipped_calls_booked_ = call.skipped_calls;
  const double cost_of_skipped =
      skipped * cost_.skipped + static_cast<double>(std::exchange(unbooked_cost_, 0));
  const double earned = share_spent * budget_ * static_cast<double>(since);
  const double available = std::max(earned - cost_of_skipped, least_share_for_timing * earned);
  debt_ = std::max(debt_ + cost - available, 0.0);
}

void Sampler::plan_after(Node& node, const Durations* on_device, const TimedCall& call) {
  SamplingState& state = node.sampling;
  auto duration = static_cast<double>(host_clock::between(call.begin, call.end));
  // Recording events shortens the wait that follows, so skipped calls' waits are measured instead.
  node.host.samples.add(state.period - 1, duration - static_cast<double>(call.waited),
                        cost_.empty_span);
  if (on_device != nullptr && on_device->sums.count > 1) {
    const DurationSums& sums = on_device->sums;
    const double mean_ns =
        static_cast<double>(sums.total - sums.first) / static_cast<double>(sums.count - 1);
    duration = std::max(duration, mean_ns / host_clock::nanoseconds_per_tick());
  }
  const double cost = cost_.sampled() + static_cast<double>(call.in_device_calls);
  book(call, cost);
  double period = 1;
  const bool is_long = cost <= long_region_share * budget_ * duration;
  if (node.calls >= calls_always_timed && !is_long) {
    const double interval = (cost + debt_ / 2) / (share_spent * budget_);
    const double call_spacing =
        static_cast<double>(host_clock::between(state.sampled_at, call.end) + 1) /
        static_cast<double>(node.calls - state.calls_at_sample);
    state.interval = static_cast<float>(interval);
    if (state.usual_spacing == 0) state.usual_spacing = static_cast<float>(call_spacing);
    // Growing slowly keeps a short burst of calls from hiding the sparse ones after it.
    period = std::clamp(interval / call_spacing, 1.0, std::min(4.0 * state.period, longest_period));
  }
  state.period = static_cast<float>(period);
  state.sampled_at = state.looked_at = call.end;
  state.calls_at_sample = state.calls_at_look = node.calls;
  // Geometric gaps give every call the same chance, so no pattern can be locked onto.
  skip_until_next_look(
      node, period > 1 ? std::geometric_distribution<std::uint32_t>(1 / period)(random_) : 0);
}

void Sampler::skip_until_next_look(Node& node, std::uint32_t calls) const noexcept {
  node.skip = std::min(calls, calls_per_look_);
  node.sampling.skip_later = calls - node.skip;
}

SkippedCalls unseen_stretch(const Node& node, Ticks now, std::uint32_t calls_per_look) noexcept {
  const SamplingState& state = node.sampling;
  if (state.period <= 1 || node.calls == state.calls_at_look) return {};
  const Ticks length = host_clock::between(state.looked_at, now);
  const bool is_slow =
      static_cast<double>(length) > slow_stretch * calls_per_look * state.usual_spacing;
  return {length, is_slow ? length : 0, 0};
}

bool Sampler::skips(Node& node) const noexcept {
  SamplingState& state = node.sampling;
  if (node.skip == 0 && state.period > 1 && node.calls > state.calls_at_look) {
    const Ticks now = host_clock::now();
    const SkippedCalls stretch = unseen_stretch(node, now, calls_per_look_);
    node.skipped.merge(stretch);
    const auto calls = static_cast<double>(node.calls - state.calls_at_look);
    const double spacing = std::min(static_cast<double>(stretch.stretches) / calls,
                                    largest_step * state.usual_spacing);
    state.usual_spacing +=
        static_cast<float>((spacing - state.usual_spacing) * calls / (calls + calls_averaged));
    state.looked_at = now;
    state.calls_at_look = node.calls;
    if (state.skip_later > 0 && static_cast<float>(stretch.slow_stretches) > state.interval) {
      state.skip_later = 0;
      state.period = 1;  // This call is not drawn by chance, so it stands for no other.
    }
    skip_until_next_look(node, state.skip_later);
  }
  if (node.skip == 0) return false;
  --node.skip;
  return true;
}

}  // namespace laptime::detail
