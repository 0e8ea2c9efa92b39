#pragma once

// The differences between the CUDA and HIP runtimes. Code that includes this is compiled once for
// each, in the namespace laptime::detail::LAPTIME_VENDOR.

#if defined(LAPTIME_VENDOR_CUDA)
#include <cuda_runtime_api.h>
#define LAPTIME_VENDOR cuda
#define LAPTIME_GPU(name) cuda##name
#define LAPTIME_GPU_PREFIX "cuda"
#else
#include <hip/hip_runtime_api.h>
#define LAPTIME_VENDOR hip
#define LAPTIME_GPU(name) hip##name
#define LAPTIME_GPU_PREFIX "hip"
#endif

/// Calls cudaName or hipName, and gives a Result.
#define LAPTIME_GPU_CALL(name, ...)                          \
  ::laptime::detail::LAPTIME_VENDOR::Result {                \
    LAPTIME_GPU(name)(__VA_ARGS__), LAPTIME_GPU_PREFIX #name \
  }

namespace laptime::detail::LAPTIME_VENDOR {

using Code = LAPTIME_GPU(Error_t);
using Stream = LAPTIME_GPU(Stream_t);
using EventHandle = LAPTIME_GPU(Event_t);

struct Result {
  Code code = LAPTIME_GPU(Success);
  const char* call = "";

  bool ok() const noexcept { return code == LAPTIME_GPU(Success); }
};

#if defined(LAPTIME_VENDOR_CUDA)

inline constexpr bool is_hip = false;
inline constexpr const char* vendor_name = "CUDA";
inline constexpr double event_resolution_ms = 0.0005;
using DeviceProperties = cudaDeviceProp;

/// Names the legacy stream outright, since a compiler option can make null the per-thread stream.
inline Stream unambiguous(Stream stream) noexcept {
  return stream != nullptr ? stream : cudaStreamLegacy;
}

#else

inline constexpr bool is_hip = true;
inline constexpr const char* vendor_name = "HIP";
inline constexpr double event_resolution_ms = 0.001;
using DeviceProperties = hipDeviceProp_t;

inline Stream unambiguous(Stream stream) noexcept { return stream; }

#endif

}  // namespace laptime::detail::LAPTIME_VENDOR
