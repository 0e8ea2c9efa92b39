#pragma once

#include <random>

#include "engine/call_tree.hpp"
#include "engine/own_cost.hpp"
#include "engine/thread_copy.hpp"

namespace laptime::detail {

/// Chooses which calls of one thread are timed, so that timing stays within an overhead budget.
///
/// Time earns credit and each timed call spends it. Every region aims at one timed call per
/// interval, and the interval grows with the debt. Regions called less often than that are always
/// timed, and the others share what is left evenly.
///
/// The clock is also read every few skipped calls. If those took unusually long, the next call is
/// timed, so that a region whose calls have become long does not go on being skipped.
class Sampler {
 public:
  /// A region's first calls are all timed, whatever the budget and however much is pending.
  static constexpr std::uint64_t calls_always_timed = 8;

  /// A new budget starts the sampling of every region in `tree` afresh.
  void configure(double budget, const OwnCost& cost, const Usage& usage, CallTree& tree) noexcept;
  void reset() noexcept { skipped_calls_booked_ = 0; }
  bool active() const noexcept { return budget_ > 0; }

  struct TimedCall {
    Ticks begin;
    HostMoment end;
    Ticks waited;
    Ticks in_device_calls;
    std::uint64_t skipped_calls;  ///< Of all the thread's regions so far.
  };

  /// Adds a timed call to the sample of `node`, and draws how many of its next calls to skip.
  void plan_after(Node& node, const Durations* on_device, const TimedCall& call);

  /// Asks `clock` whether its stream is being captured, for a skipped call, and books the cost.
  bool asks_for_capture(DeviceClock& clock, Usage& usage) noexcept;

  /// Whether to skip the call of `node` that is opening.
  static bool skips(Node& node) noexcept;

 private:
  void book(const TimedCall& call, double cost);

  double budget_ = 0;
  OwnCost cost_;
  std::uint64_t skipped_calls_booked_ = 0;
  double unbooked_cost_ = 0;
  std::uint64_t capture_queries_ = 0;
  Ticks capture_query_cost_ = 0;
  double debt_ = 0;
  Ticks booked_until_ = 0;
  std::minstd_rand random_;
};

}  // namespace laptime::detail
