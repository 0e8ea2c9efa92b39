#pragma once

#include <functional>

#include "model/sections.hpp"

/// Device times by lane. A region's span covers only those of its descendants on the same lane.
namespace laptime::detail {

/// The part of an outermost region's time, from 0 to 1, that belongs to a group's total.
using WeightOf = std::function<double(const Region& outermost)>;

/// The device time in each lane's outermost timed regions. The executor's own stream is left out.
std::map<std::string, Total> lane_totals(const std::vector<Row>& rows, const WeightOf& weight_of);

/// Sets Row::device_sum to the time of the descendants on the row's lane or, if none of those has
/// any, of the descendants on all other lanes.
void add_device_sums(std::vector<Row>& rows);

/// How much of a lane's time the executor's own stream had to wait for.
struct Overlap {
  std::string lane;
  Total total;
  Total waited;  ///< Can exceed `total`, as when the lane also runs work outside its regions.
  /// `total` in three parts. They are summed over executors, since one rank's long wait takes
  /// nothing from what another rank hid.
  double hidden_ms = 0;
  double exposed_ms = 0;
  double never_awaited_ms = 0;
  bool has_wait = false;
  bool has_untimed_wait = false;
  bool shared_stream = false;  ///< Spans then include other threads' work.
  double wait_floor_ms = 0;    ///< What `waited` may reach although the lane had always finished.

  /// Whether the parts can be trusted.
  bool is_known() const {
    return has_wait && !has_untimed_wait && !shared_stream &&
           !std::isinf(total.error_ms + waited.error_ms);
  }
  bool is_estimated() const { return total.estimated || waited.estimated; }
};

/// One for each lane that has device times, in order of name.
std::vector<Overlap> overlaps(const Section& section);

/// A sentence for each of those, with its hidden and waited time or why that is not known.
std::vector<std::string> describe_lanes(const Section& section);

}  // namespace laptime::detail
