#pragma once

#include "model/findings/evidence.hpp"

namespace laptime::detail {

/// What bounds the group. Only the first cause is named, since a device that is busy with copies or
/// with memory also makes the host wait.
Finding bound_by(const Section& section, const ThreadGroup& group);

}  // namespace laptime::detail
