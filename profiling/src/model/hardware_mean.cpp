#include "model/hardware_mean.hpp"

#include <algorithm>

namespace laptime::detail {

void HardwareMean::add(const ExecutorProfile& executor) {
  const HardwareLimits& more = executor.hardware;
  memory_.add(more.bandwidth_gbs);
  cache_.add(more.cache_gbs);
  link_.add(more.link_gbs);
  others_.cache_bytes = std::max(others_.cache_bytes, more.cache_bytes);
  others_.resolution_ms = std::max(others_.resolution_ms, more.resolution_ms);
  double& low = others_.unsteady_low_gbs;
  if (more.unsteady_low_gbs > 0 && (low == 0 || more.unsteady_low_gbs < low)) {
    low = more.unsteady_low_gbs;
  }

  // An arithmetic peak grows with the threads, so one executor's says nothing of another's flops.
  const bool has_peaks = more.gflops.fp64 > 0 || more.gflops.fp32 > 0;
  const bool has_flops = std::any_of(executor.regions.begin(), executor.regions.end(),
                                     [](const Region& region) { return region.flops > 0; });
  if (!has_peaks && !has_flops && more.gflops.threads == 0) return;
  lacks_arithmetic_ |= has_flops && !has_peaks;
  threads_differ_ |= threads_ && *threads_ != more.gflops.threads;
  threads_ = more.gflops.threads;
  fp64_.add(more.gflops.fp64);
  fp32_.add(more.gflops.fp32);
}

HardwareLimits HardwareMean::limits() const {
  HardwareLimits limits = others_;
  limits.bandwidth_gbs = memory_.value;
  limits.cache_gbs = cache_.value;
  limits.link_gbs = link_.value;
  if (threads_differ_) return limits;
  if (!lacks_arithmetic_) limits.gflops = {fp64_.value, fp32_.value};
  // Without peaks, this says for how many threads `laptime run` must look them up.
  limits.gflops.threads = threads_.value_or(0);
  return limits;
}

}  // namespace laptime::detail
