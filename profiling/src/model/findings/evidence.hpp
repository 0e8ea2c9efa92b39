#pragma once

#include <algorithm>
#include <functional>

#include "model/sections.hpp"
#include "model/text.hpp"

/// What the findings share.
namespace laptime::detail {

/// A sentence, or nothing if the evidence is weak.
using Finding = std::optional<std::string>;

inline constexpr double shortest_run_ms = 1;
inline constexpr double most_of_the_time = 0.5;

/// `ms` is summed over the threads that ran the region. The longest of them took at least this.
inline double per_thread(double ms, const Region& region) {
  return ms / static_cast<double>(std::max<std::uint64_t>(region.threads, 1));
}

/// The sum of a weight over some rows, and the row with the largest.
struct Weighed {
  double sum = 0;
  double largest = 0;
  const Row* row = nullptr;
  bool estimated = false;  ///< A row that has some weight has an estimated time.

  /// What goes before the sum's share of `base`.
  const char* mark(const Total& base) const { return estimate_mark(estimated || base.estimated); }

  /// Children follow their parent, so on a near tie the more specific region is named.
  void add(const Row& next, double weight);
};

using Weigh = std::function<double(const Row&, const Times&)>;

/// `weigh` sees the group's rows that have times on their clock, with error bounds. It sees no
/// lane's rows, because their time is no part of the group's total.
Weighed weigh_rows(const Section& section, const ThreadGroup& group, const Weigh& weigh);

/// The same for the rows of all lanes, whose base is time_on_lanes().
Weighed weigh_lanes(const Section& section, const ThreadGroup& group, const Weigh& weigh);
Total time_on_lanes(const ThreadGroup& group);

}  // namespace laptime::detail
