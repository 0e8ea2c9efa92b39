#include "model/history.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace laptime::detail {
namespace {

/// If only one of the two has a device time, it is scaled up to stand for the calls of both.
void add_interval(History::Interval& sum, const History::Interval& more) {
  const std::uint64_t timed_calls =
      (sum.device_ms ? sum.calls : 0) + (more.device_ms ? more.calls : 0);
  sum.calls += more.calls;
  sum.host_ms += more.host_ms;
  if (!sum.device_ms && !more.device_ms) return;
  const double scale =
      timed_calls > 0 ? static_cast<double>(sum.calls) / static_cast<double>(timed_calls) : 1;
  sum.device_ms = scale * (sum.device_ms.value_or(0) + more.device_ms.value_or(0));
}

/// The intervals of `sum` must cover those of `more`, and be at least as wide.
void add_intervals(History& sum, const History& more) {
  for (std::size_t index = 0; index < more.intervals.size(); ++index) {
    const double place = (start_of(more, index) - sum.begin_ms) / sum.interval_ms;
    add_interval(sum.intervals.at(static_cast<std::size_t>(place)), more.intervals[index]);
  }
}

}  // namespace

void add_history(History& sum, const History& more) {
  if (more.intervals.empty()) return;
  if (sum.intervals.empty()) {
    sum = more;
    return;
  }
  const double first_ms = std::min(sum.begin_ms, more.begin_ms);
  const double last_ms =
      std::max(start_of(sum, sum.intervals.size() - 1), start_of(more, more.intervals.size() - 1));
  double width_ms = std::max(sum.interval_ms, more.interval_ms);
  const auto intervals_needed = [&] {
    return static_cast<std::size_t>(std::floor(last_ms / width_ms) -
                                    std::floor(first_ms / width_ms) + 1);
  };
  while (intervals_needed() > History::most_intervals) width_ms *= 2;
  const double begin_ms = std::floor(first_ms / width_ms) * width_ms;
  if (width_ms != sum.interval_ms || begin_ms != sum.begin_ms) {
    const History before = std::exchange(sum, {begin_ms, width_ms, {}});
    sum.intervals.resize(intervals_needed());
    add_intervals(sum, before);
  }
  sum.intervals.resize(intervals_needed());
  add_intervals(sum, more);
}

}  // namespace laptime::detail
