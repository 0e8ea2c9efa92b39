#pragma once

#include "model/activity/launches.hpp"

namespace laptime::detail {

/// Ties device work to the ranges that were open on the launching thread at its launch. Sets the
/// loads of ranges and their names, and counts the work whose launch is not known.
void attribute_device_work(Activity& activity, const Launches& launches);

}  // namespace laptime::detail
