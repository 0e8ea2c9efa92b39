#include "model/history.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace laptime::detail {
namespace {

double start_of(const History& history, std::size_t index) {
  return history.begin_ms + static_cast<double>(index) * history.interval_ms;
}

/// The intervals of `sum` must cover those of `more`, and be at least as wide.
void add_intervals(History& sum, const History& more) {
  for (std::size_t index = 0; index < more.intervals.size(); ++index) {
    const History::Interval& from = more.intervals[index];
    History::Interval& to = sum.intervals.at(
        static_cast<std::size_t>((start_of(more, index) - sum.begin_ms) / sum.interval_ms));
    to.calls += from.calls;
    to.host_ms += from.host_ms;
    if (from.device_ms) to.device_ms = to.device_ms.value_or(0) + *from.device_ms;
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
