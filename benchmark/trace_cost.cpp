// What a CUDA kernel launch costs the host before, during and after an activity trace. This is a
// program of its own, because CUPTI stays attached after a trace and could slow other benchmarks.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <laptime/executors.hpp>

#include "gpu_runtime/call_scope.hpp"
#include "support/spin.hpp"

namespace {

constexpr int batches = 50;
constexpr int launches_in_batch = 100;

/// From the fastest batch, since noise only adds.
double launch_microseconds(laptime::CudaExecutor& executor) {
  namespace cuda = laptime::detail::cuda;
  double best = HUGE_VAL;
  for (int batch = 0; batch < batches; ++batch) {
    const auto begin = std::chrono::steady_clock::now();
    for (int launch = 0; launch < launches_in_batch; ++launch) {
      const cuda::Result result = cuda::spin(executor.stream(), 0);
      if (!result.ok()) cuda::CallScope().check(result);
    }
    const std::chrono::duration<double, std::micro> spent =
        std::chrono::steady_clock::now() - begin;
    best = std::min(best, spent.count());
    executor.synchronize();
  }
  return best / launches_in_batch;
}

}  // namespace

int main() try {
  const auto executor = laptime::CudaExecutor::create();
  const double before = launch_microseconds(*executor);
  double during = 0;
  const laptime::Activity activity =
      laptime::trace_activity(*executor, [&] { during = launch_microseconds(*executor); });
  const double after = launch_microseconds(*executor);
  if (activity.summary(laptime::ActivitySection::device).empty()) {
    std::cerr << "No kernel was traced, so there is nothing to compare.\n" << activity;
    return 1;
  }
  const auto print = [before](const char* when, double microseconds) {
    fmt::print("A launch {:<16}{:8.2f} us{:8.2f} x\n", when, microseconds, microseconds / before);
  };
  print("before a trace", before);
  print("during it", during);
  print("after it", after);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
