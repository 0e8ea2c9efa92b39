#include "model/findings/evidence.hpp"

#include <algorithm>

namespace laptime::detail {
namespace {

/// Whether each row's total and self time have error bounds, on both clocks.
std::vector<bool> bounded_rows(const Section& section) {
  std::vector<bool> bounded(section.rows.size(), true);
  for (std::size_t index = 0; index < section.rows.size(); ++index) {
    const Row& row = section.rows[index];
    if (!has_unbounded_total(row.region)) continue;
    bounded[index] = false;
    if (row.parent != Row::no_parent) bounded[row.parent] = false;
    if (row.parent_on_lane != Row::no_parent) bounded[row.parent_on_lane] = false;
  }
  return bounded;
}

Weighed weigh_some(const Section& section, const ThreadGroup& group, bool of_lanes,
                   const Weigh& weigh) {
  Weighed result;
  const std::vector<bool> bounded = bounded_rows(section);
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    const Row& row = section.rows[index];
    if (!bounded[index] || row.is_timed_on_lane() != of_lanes) continue;
    const Times* times = row.times();
    if (times != nullptr && row.region.timed_calls > 0) result.add(row, weigh(row, *times));
  }
  return result;
}

}  // namespace

void Weighed::add(const Row& next, double weight) {
  sum += weight;
  estimated |= weight > 0 && next.times() != nullptr && next.times()->estimated;
  if (weight > 0 && weight >= 0.95 * largest) row = &next;
  largest = std::max(largest, weight);
}

Weighed weigh_rows(const Section& section, const ThreadGroup& group, const Weigh& weigh) {
  return weigh_some(section, group, false, weigh);
}

Weighed weigh_lanes(const Section& section, const ThreadGroup& group, const Weigh& weigh) {
  return weigh_some(section, group, true, weigh);
}

Total time_on_lanes(const ThreadGroup& group) {
  Total sum;
  for (const auto& [lane, total] : group.lane_totals) sum.add(total);
  return sum;
}

}  // namespace laptime::detail
