#pragma once

#include <laptime/profiling/profile.hpp>

namespace laptime::detail {

/// A rise in the time per call that lasts to the end of a history.
struct Rise {
  bool is_step = false;  ///< Otherwise it is a drift.
  double from_ms = 0;    ///< Per call, like `to_ms`.
  double to_ms = 0;
  double calls_before = 0;
  double began_ms = 0;    ///< Since the run started, like `halfway_ms`.
  double halfway_ms = 0;  ///< When half of the rise was complete.
  double lost_ms = 0;     ///< What the calls took beyond `from_ms` each.
};

/// Empty unless the rise is large, stands out from the noise, and reaches a level that is new.
std::optional<Rise> find_rise(const History& history, bool on_device);

}  // namespace laptime::detail
