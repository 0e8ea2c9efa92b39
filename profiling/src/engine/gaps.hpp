#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace laptime::detail {

/// The time from the end of a timed call to the start of the region's next one, on one clock. It
/// holds the calls that were skipped in between, and whatever ran between calls.
struct Gap {
  double skipped_calls = 0;
  double length = 0;
  double next_call = 0;  ///< The duration of the timed call that ends it.
  double own_cost = 0;   ///< The part of the two that was the profiler's doing.
  /// Whether there was idle time, which a long call could have used up without a trace.
  bool had_slack = false;
};

/// Sums over the gaps of one region. A gap and the timed call that ends it make up a stride.
struct Gaps {
  double count = 0;
  double skipped_calls = 0;
  double length = 0;
  double length_with_slack = 0;
  double own_cost = 0;
  // What it takes to fit the strides' times to their numbers of calls.
  double time = 0;
  double squared_time = 0;
  double time_by_calls = 0;
  double squared_calls = 0;
  // The least and the most time that a stride took for each of its calls.
  double fastest_pace = std::numeric_limits<double>::max();
  double slowest_pace = 0;
  // Skipped calls that no timed call has followed, and a time that holds them.
  double trailing_calls = 0;
  double trailing_length = 0;

  void add(const Gap& gap) noexcept {
    const double calls = gap.skipped_calls + 1;
    const double stride = std::max(gap.length + gap.next_call - gap.own_cost, 0.0);
    fastest_pace = std::min(fastest_pace, stride / calls);
    slowest_pace = std::max(slowest_pace, stride / calls);
    if (gap.skipped_calls == 0) return;
    count += 1;
    skipped_calls += gap.skipped_calls;
    length += gap.length;
    if (gap.had_slack) length_with_slack += gap.length;
    own_cost += gap.own_cost;
    time += stride;
    squared_time += stride * stride;
    time_by_calls += stride * calls;
    squared_calls += calls * calls;
  }

  double stride_calls() const noexcept { return skipped_calls + count; }

  /// The variance of the strides' times round a straight line through their numbers of calls.
  double variance() const noexcept {
    const double of_calls = squared_calls - stride_calls() * stride_calls() / count;
    const double of_both = time_by_calls - time * stride_calls() / count;
    const double on_line = of_calls > 0 ? of_both * of_both / of_calls : 0;
    return (squared_time - time * time / count - on_line) / (count - 2);
  }

  void add_trailing(std::uint64_t calls, double its_length) noexcept {
    if (calls == 0) return;
    trailing_calls += static_cast<double>(calls);
    trailing_length += its_length;
  }
};

}  // namespace laptime::detail
