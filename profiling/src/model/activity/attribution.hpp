#pragma once

#include <laptime/profiling/activity.hpp>

namespace laptime::detail {

/// Ties device work to the call with its ID, and so to the ranges that were open on that call's
/// thread. Sets the loads of ranges and their names, and counts the work whose call is missing.
void attribute_device_work(Activity& activity);

}  // namespace laptime::detail
