#pragma once

// The differences between cuSPARSE and hipSPARSE.

#include <string>

#include "gpu_runtime/runtime.hpp"

#if defined(LAPTIME_VENDOR_CUDA)
#include <cusparse.h>
#define LAPTIME_SPARSE(name) cusparse##name
#define LAPTIME_SPARSE_CONSTANT(name) CUSPARSE_##name
#define LAPTIME_SPARSE_PREFIX "cusparse"
#define LAPTIME_SPARSE_DOUBLE CUDA_R_64F
#define LAPTIME_SPARSE_CAN_PREPROCESS (CUDART_VERSION >= 12040)
#else
#include <hipsparse/hipsparse.h>
#define LAPTIME_SPARSE(name) hipsparse##name
#define LAPTIME_SPARSE_CONSTANT(name) HIPSPARSE_##name
#define LAPTIME_SPARSE_PREFIX "hipsparse"
#define LAPTIME_SPARSE_DOUBLE HIP_R_64F
#define LAPTIME_SPARSE_CAN_PREPROCESS 1
#endif

namespace laptime::detail::LAPTIME_VENDOR {

inline std::string sparse_error_text(LAPTIME_SPARSE(Status_t) status) {
#if defined(LAPTIME_VENDOR_CUDA)
  return cusparseGetErrorString(status);
#else
  return "status " + std::to_string(status);  // Older hipSPARSE has no texts.
#endif
}

}  // namespace laptime::detail::LAPTIME_VENDOR
