#pragma once

#include <random>

#include "engine/call_tree.hpp"
#include "engine/own_cost.hpp"

namespace laptime::detail {

/// Chooses which calls of one thread are timed, so that timing stays within an overhead budget.
///
/// Time earns credit and each timed call spends it. Every region aims at one timed call per
/// interval, and the interval grows with the debt. Regions called less often than that are always
/// timed, and the others share what is left evenly.
///
/// A sample cannot see a rare long call, so every few skipped calls the clock is read. A stretch of
/// them that was unusually slow widens the error bound, and ends the skipping.
class Sampler {
 public:
  /// A region's first calls are all timed, whatever the budget and however much is pending.
  static constexpr std::uint64_t calls_always_timed = 8;

  /// A new budget starts the sampling of every region in `tree` afresh.
  void configure(double budget, bool uses_device, const OwnCost& cost, CallTree& tree) noexcept;
  void reset() noexcept { skipped_calls_booked_ = 0; }
  bool active() const noexcept { return budget_ > 0; }
  std::uint32_t calls_per_look() const noexcept { return calls_per_look_; }

  struct TimedCall {
    Ticks begin;
    Ticks end;
    Ticks waited;
    Ticks in_device_calls;
    std::uint64_t skipped_calls;  ///< Of all the thread's regions so far.
  };

  /// Adds a timed call to the sample of `node`, and draws how many of its next calls to skip.
  void plan_after(Node& node, const Durations* on_device, const TimedCall& call);

  /// Books what a skipped call cost beyond being counted.
  void charge_skipped_call(Ticks cost) noexcept { unbooked_cost_ += cost; }

  /// Whether to skip the call of `node` that is opening.
  bool skips(Node& node) const noexcept;

 private:
  void skip_until_next_look(Node& node, std::uint32_t calls) const noexcept;
  void book(const TimedCall& call, double cost);

  double budget_ = 0;
  std::uint32_t calls_per_look_ = 0;
  OwnCost cost_;
  std::uint64_t skipped_calls_booked_ = 0;
  Ticks unbooked_cost_ = 0;
  double debt_ = 0;
  Ticks booked_until_ = 0;
  std::minstd_rand random_;
};

/// The calls of `node` that were skipped since the sampler last looked at the clock.
SkippedCalls unseen_stretch(const Node& node, Ticks now, std::uint32_t calls_per_look) noexcept;

}  // namespace laptime::detail
