#pragma once

// The functions that are wrapped without being timed. Their indices follow those of the routines.

#include "gpu/routines.hpp"

namespace laptime::attach::gpu {

enum class Vendor : std::uint8_t { cuda, hip };

/// What a function's first argument names, and so whose events it may kill.
enum class Target : std::uint8_t { stream, context, device, current_device, any_context };

struct Ending {
  std::string_view name;  ///< The driver may also export it with _v2.
  Vendor vendor;
  Target target;
  /// Otherwise it may only drop one of several references, so laptime must not wait in it.
  bool is_certain;
};

inline constexpr Ending endings[]{
    {"cuStreamDestroy", Vendor::cuda, Target::stream, true},
    {"cuCtxDestroy", Vendor::cuda, Target::context, true},
    {"cuCtxDetach", Vendor::cuda, Target::context, false},
    {"cuDevicePrimaryCtxReset", Vendor::cuda, Target::device, true},
    {"cuDevicePrimaryCtxRelease", Vendor::cuda, Target::device, false},
    {"cuGreenCtxDestroy", Vendor::cuda, Target::any_context, false},
    {"hipStreamDestroy", Vendor::hip, Target::stream, true},
    {"hipDeviceReset", Vendor::hip, Target::current_device, true},
    {"hipDevicePrimaryCtxReset", Vendor::hip, Target::device, false},
    {"hipDevicePrimaryCtxRelease", Vendor::hip, Target::device, false},
    {"hipCtxDestroy", Vendor::hip, Target::any_context, false},
};

/// CUDA's runtime, static or not, finds the driver's functions through this one.
inline constexpr std::string_view look_up_name = "cuGetProcAddress";

enum Index : std::uint16_t {
  first_ending = routine_count,
  look_up = first_ending + std::size(endings),
  // cuSPARSE has no getters for these two formats.
  create_bsr,
  create_sliced_ell,
  destroy_sparse_matrix
};

}  // namespace laptime::attach::gpu
