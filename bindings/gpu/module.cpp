// Compiled once for each vendor.

#include "gpu_module.hpp"
#include "gpu_runtime/runtime.hpp"

const laptime::detail::DeviceCalls* laptime::bindings::laptime_module_device_calls() {
  return &detail::LAPTIME_VENDOR::device_calls;
}
