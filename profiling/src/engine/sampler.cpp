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
// Skipped calls are slow if they take this many times as long as those before.
constexpr double slow_factor = 2;
// Timing a capture query costs as much as the query, so only one in this many is timed.
constexpr std::uint64_t queries_per_timed_query = 64;

/// Calls that launch work take microseconds, and so can afford more looks at the clock.
std::uint32_t calls_per_look(const Node& node) noexcept { return node.device != 0 ? 8 : 32; }

void skip_until_next_look(Node& node, std::uint32_t calls) noexcept {
  node.skip = std::min(calls, calls_per_look(node));
  node.sampling.skip_later = calls - node.skip;
}

/// Waits are left out of both the sample and the gaps. They are measured in every call, since
/// recording events shortens the wait that follows.
void add_to_sample(Node& node, const Sampler::TimedCall& call, const OwnCost& cost) noexcept {
  const SamplingState& state = node.sampling;
  const auto busy = static_cast<double>(host_clock::between(call.begin + call.waited, call.end.at));
  node.host.samples.add(state.period - 1, busy, cost.empty_span);
  if (state.host_end.at == 0) return;
  node.host.gaps.add(
      {static_cast<double>(state.skipped_of(node.calls - 1)),
       std::max(state.host_end.busy_until(call.end) - busy, 0.0), busy,
       cost.timed + static_cast<double>(call.end.in_device_calls - state.host_end.in_device_calls),
       true});
}

}  // namespace

void Sampler::configure(double budget, const OwnCost& cost, const Usage& usage,
                        CallTree& tree) noexcept {
  if (budget != budget_) {
    tree.for_each_node([now = usage.at(host_clock::now())](Node& node) {
      node.host.gaps.add_trailing(node.sampling.skipped_of(node.calls),
                                  node.sampling.host_end.busy_until(now));
      node.sampling = {};
      node.skip = 0;
    });
  }
  budget_ = budget;
  cost_ = cost;
}

void Sampler::book(const TimedCall& call, double cost) {
  const Ticks since = booked_until_ == 0 ? 0 : host_clock::between(booked_until_, call.end.at);
  booked_until_ = call.end.at;
  const auto skipped = static_cast<double>(call.skipped_calls - skipped_calls_booked_);
  skipped_calls_booked_ = call.skipped_calls;
  const double cost_of_skipped = skipped * cost_.skipped + std::exchange(unbooked_cost_, 0);
  const double earned = share_spent * budget_ * static_cast<double>(since);
  const double available = std::max(earned - cost_of_skipped, least_share_for_timing * earned);
  debt_ = std::max(debt_ + cost - available, 0.0);
}

void Sampler::plan_after(Node& node, const Durations* on_device, const TimedCall& call) {
  SamplingState& state = node.sampling;
  add_to_sample(node, call, cost_);
  auto duration = static_cast<double>(host_clock::between(call.begin, call.end.at));
  if (on_device != nullptr && on_device->sums.count > 1) {
    duration =
        std::max(duration, on_device->sums.later_mean() / host_clock::nanoseconds_per_tick());
  }
  const double cost = cost_.sampled() + static_cast<double>(call.in_device_calls);
  book(call, cost);
  double period = 1;
  const bool is_long = cost <= long_region_share * budget_ * duration;
  if (node.calls >= calls_always_timed && !is_long) {
    const double interval = (cost + debt_ / 2) / (share_spent * budget_);
    const double call_spacing =
        static_cast<double>(host_clock::between(state.host_end.at, call.end.at) + 1) /
        static_cast<double>(node.calls - state.calls_at_sample);
    state.patience =
        static_cast<float>(interval + slow_factor * calls_per_look(node) * call_spacing);
    // Growing slowly keeps a short burst of calls from hiding the sparse ones after it.
    period = std::clamp(interval / call_spacing, 1.0, std::min(4.0 * state.period, longest_period));
  }
  state.period = static_cast<float>(period);
  state.host_end = call.end;
  state.looked_at = call.end.at;
  state.calls_at_sample = node.calls;
  // Geometric gaps give every call the same chance, so no pattern can be locked onto.
  skip_until_next_look(
      node, period > 1 ? std::geometric_distribution<std::uint32_t>(1 / period)(random_) : 0);
}

bool Sampler::asks_for_capture(DeviceClock& clock, Usage& usage) noexcept {
  const bool is_timed = capture_queries_++ % queries_per_timed_query == 0;
  const Ticks before = is_timed ? host_clock::now() : 0;
  const bool is_capturing = clock.capturing();
  if (is_timed) {
    const auto reading = static_cast<Ticks>(cost_.empty_span);
    const Ticks spent = host_clock::between(before + reading, host_clock::now());
    // The figure stands for many queries, so one that was interrupted must not raise it far.
    capture_query_cost_ =
        std::min(spent, 2 * capture_query_cost_ + static_cast<Ticks>(cost_.timed));
  }
  usage.in_device_calls += capture_query_cost_;
  // A call that has to ask is also off the fast path.
  unbooked_cost_ += static_cast<double>(capture_query_cost_) + cost_.skipped;
  return is_capturing;
}

bool Sampler::skips(Node& node) noexcept {
  SamplingState& state = node.sampling;
  if (node.skip == 0 && state.skip_later > 0) {
    const Ticks now = host_clock::now();
    if (static_cast<float>(host_clock::between(state.looked_at, now)) > state.patience) {
      state.skip_later = 0;
      state.period = 1;  // This call is not drawn by chance, so it stands for no other.
    }
    state.looked_at = now;
    skip_until_next_look(node, state.skip_later);
  }
  if (node.skip == 0) return false;
  --node.skip;
  return true;
}

}  // namespace laptime::detail
