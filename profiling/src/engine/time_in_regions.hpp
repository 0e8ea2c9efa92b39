#pragma once

#include <atomic>

#include "engine/host_clock.hpp"

namespace laptime::detail {

/// How long one thread has had any region open. The regions of different profilers may enclose one
/// another, so their totals cannot tell. That thread writes, and any may read.
class TimeInRegions {
 public:
  /// Called for the outermost regions of each profiler.
  void enter(Ticks now) noexcept {
    if (add(open_, 1) == 1) add(state_, 1 - 2 * now);
  }
  void leave(Ticks now) noexcept {
    if (add(open_, ~Ticks{0}) == 0) add(state_, 2 * now - 1);
  }

  /// For a call that sampling skipped.
  void add_estimate(Ticks duration) noexcept {
    if (open_.load(std::memory_order_relaxed) != 0) return;
    add(state_, 2 * duration);
    estimated_.store(true, std::memory_order_relaxed);
  }

  Ticks total() const noexcept {
    const Ticks state = state_.load(std::memory_order_acquire);
    const Ticks doubled = state % 2 == 0 ? state : state - 1 + 2 * host_clock::now();
    return static_cast<std::int64_t>(doubled) > 0 ? doubled / 2 : 0;
  }
  bool estimated() const noexcept { return estimated_; }

 private:
  /// With one writer there is no need for the slow, indivisible form.
  static Ticks add(std::atomic<Ticks>& value, Ticks more) noexcept {
    const Ticks sum = value.load(std::memory_order_relaxed) + more;
    value.store(sum, std::memory_order_relaxed);
    return sum;
  }

  std::atomic<Ticks> open_{0};
  /// Twice the sum of all ends less all beginnings, plus 1 while a region is open. It is one word
  /// so that a reader never sees half a change.
  std::atomic<Ticks> state_{0};
  std::atomic<bool> estimated_{false};
};

}  // namespace laptime::detail
