#pragma once

#include <algorithm>
#include <laptime/profiling/profile.hpp>

#include "model/figures.hpp"
#include "model/tree_walk.hpp"

/// Tells a region that launched nothing from one whose kernels were not recorded. Neither has a
/// device time in an executor that is timed by its kernels.
namespace laptime::detail {

inline constexpr const char* no_cuda_reason = "the process did not start CUDA";

inline bool says_no_cuda(const std::string& warning) {
  return warning.find(no_cuda_reason) != std::string::npos;
}

/// Whether the executor is timed by its kernels, and lacks none of them.
inline bool has_every_launch(const ExecutorProfile& executor) {
  bool has_some = std::any_of(executor.warnings.begin(), executor.warnings.end(), says_no_cuda);
  bool lacks_some = false;
  walk_regions(executor.regions, 0, [&](const Region& region, int unused) {
    if (is_timed_by_kernels(region)) (region.device->estimated ? lacks_some : has_some) = true;
    return unused;
  });
  return has_some && !lacks_some;
}

/// For an executor that has every launch: whether 0 is the region's device time. Work without
/// kernels was done on the host, and must not enter the device's rates.
inline bool took_no_device_time(const Region& region) {
  return !region.device && region.lane.empty() && region.bytes <= 0 && region.flops <= 0;
}

}  // namespace laptime::detail
