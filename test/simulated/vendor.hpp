#pragma once

#include "gpu_runtime/runtime.hpp"
#include "simulated/runtime.hpp"

/// For files that are compiled once for each vendor.
namespace laptime::detail::LAPTIME_VENDOR {

inline simulated::Runtime& simulation() { return simulated::LAPTIME_VENDOR(); }

inline Code to_vendor(simulated::Code code) { return static_cast<Code>(code); }

}  // namespace laptime::detail::LAPTIME_VENDOR
