#pragma once

#include <algorithm>
#include <laptime/profiling/profile.hpp>

#include "model/figures.hpp"
#include "model/tree_walk.hpp"

/// Tells a region that launched nothing from one whose kernels were not recorded. Neither has a
/// device time in an executor that is timed by its kernels.
namespace laptime::detail {

inline constexpr const char* no_cuda_reason = "the process did not start CUDA";

/// The outermost region that stands for the kernels of no region. It exists only if it has some.
inline constexpr std::string_view kernels_outside_regions = "(kernels outside regions)";

inline bool says_no_cuda(const std::string& warning) {
  return warning.find(no_cuda_reason) != std::string::npos;
}

inline bool never_started_cuda(const ExecutorProfile& executor) {
  return std::any_of(executor.warnings.begin(), executor.warnings.end(), says_no_cuda);
}

/// Whether the executor is known to list all that it launched, even if that is nothing.
inline bool lost_no_kernels(const ExecutorProfile& executor) {
  return executor.kernels_complete || never_started_cuda(executor);
}

inline bool has_kernels(const ExecutorProfile& executor) {
  bool has_some = false;
  for_each_region(executor.regions,
                  [&](const Region& region) { has_some |= !region.kernels.empty(); });
  return has_some;
}

inline bool may_have_lost_all_kernels(const ExecutorProfile& executor) {
  return !lost_no_kernels(executor) && !has_kernels(executor);
}

/// Whether the executor lists no kernels outside regions, but may have launched some.
inline bool may_have_lost_kernels_outside(const ExecutorProfile& executor) {
  bool is_incomplete = false;
  for (const Region& outermost : executor.regions) {
    if (outermost.name == kernels_outside_regions) return false;
    is_incomplete |= outermost.kernels_incomplete;
  }
  return is_incomplete || may_have_lost_all_kernels(executor);
}

/// Whether the executor is timed by its kernels, and lacks none of them.
inline bool has_every_launch(const ExecutorProfile& executor) {
  bool has_some = lost_no_kernels(executor);
  bool lacks_some = false;
  for_each_region(executor.regions, [&](const Region& region) {
    if (is_timed_by_kernels(region)) (region.device->estimated ? lacks_some : has_some) = true;
  });
  return has_some && !lacks_some;
}

/// For an executor that has every launch: whether 0 is the region's device time. Work without
/// kernels was done on the host, and must not enter the device's rates.
inline bool took_no_device_time(const Region& region) {
  return !region.device && region.lane.empty() && region.bytes <= 0 && region.flops <= 0;
}

}  // namespace laptime::detail
