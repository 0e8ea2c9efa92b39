#if defined(LAPTIME_VENDOR_HIP)
#include <hip/hip_runtime.h>
#endif

#include <chrono>

#include "gpu_runtime/call_scope.hpp"
#include "support/spin.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

/// A counter whose rate does not follow the core's clock.
__device__ unsigned long long steady_ticks() {
  unsigned long long ticks = 0;
#if defined(__CUDA_ARCH__)
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ticks));
#elif defined(__HIP_DEVICE_COMPILE__)
  ticks = static_cast<unsigned long long>(wall_clock64());
#endif
  return ticks;
}

__global__ void spin_kernel(unsigned long long ticks) {
  const unsigned long long begin = steady_ticks();
  while (steady_ticks() - begin < ticks) {
  }
}

static Result launch_spin(Stream stream, double duration_in_ticks) {
  auto ticks = static_cast<unsigned long long>(duration_in_ticks);
  void* arguments[] = {&ticks};
  return LAPTIME_GPU_CALL(LaunchKernel, reinterpret_cast<const void*>(&spin_kernel), dim3(1),
                          dim3(1), arguments, 0, stream);
}

/// NVIDIA's counter is in nanoseconds. AMD's rate depends on the model, so the host measures it.
static double measure_ticks_per_ms() {
  if (!is_hip) return 1e6;
  constexpr double ticks = 2e7;
  CallScope scope;
  std::chrono::duration<double, std::milli> took{};
  for (const double length : {1.0, ticks}) {
    const auto begin = std::chrono::steady_clock::now();
    scope.check(launch_spin(nullptr, length));
    scope.check(LAPTIME_GPU_CALL(StreamSynchronize, nullptr));
    took = std::chrono::steady_clock::now() - begin;
  }
  return ticks / took.count();
}

Result spin(Stream stream, double ms) {
  static const double ticks_per_ms = measure_ticks_per_ms();
  return launch_spin(stream, ms * ticks_per_ms);
}

}  // namespace laptime::detail::LAPTIME_VENDOR
