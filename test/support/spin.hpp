#pragma once

#include "gpu_runtime/runtime.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

/// Queues a kernel that keeps one GPU thread busy for `ms`.
Result spin(Stream stream, double ms);

}  // namespace laptime::detail::LAPTIME_VENDOR
