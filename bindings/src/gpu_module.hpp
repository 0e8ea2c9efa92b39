#pragma once

#include <string>

#include "backends/device.hpp"

/// Each vendor's code is in a module of its own, which is loaded when a program first names one of
/// that vendor's streams. So a program that times only the host loads no GPU library.
namespace laptime::bindings {

/// `vendor` is "cuda" or "hip". Throws DeviceError.
const detail::DeviceCalls& load_gpu_module(const std::string& vendor);

/// What a module exports.
extern "C" [[gnu::visibility("default")]] const detail::DeviceCalls* laptime_module_device_calls();

}  // namespace laptime::bindings
