#include <laptime/laptime.hpp>

#include "simulated/fixture.hpp"

namespace laptime::test {
namespace {

using GpuProbeTests = SimulatedTest;

TEST_P(GpuProbeTests, FindsEachPeakOfSlowAndFastDevices) {
  for (const double fp64 : {200.0, 80'000.0}) {
    const auto executor = create();
    runtime().costs.fp64_flops_per_ns = fp64;
    runtime().costs.link_bytes_per_ns = 55;
    charge_for_calls();
    const HardwareLimits limits = measure_peaks(*executor);
    EXPECT_NEAR(limits.gflops.fp64, fp64, fp64 / 200);
    EXPECT_NEAR(limits.gflops.fp32, 20'000, 100);
    EXPECT_EQ(limits.gflops.threads, 0);
    EXPECT_NEAR(limits.cache_gbs, 4000, 20);
    EXPECT_NEAR(limits.link_gbs, 55, 1);
    EXPECT_NEAR(limits.bandwidth_gbs, 1000, 40);
    EXPECT_EQ(limits.unsteady_low_gbs, 0);
    EXPECT_EQ(executor->profiler().hardware().gflops.fp64, limits.gflops.fp64);
  }
}

TEST_P(GpuProbeTests, LeavesNoRegionOrHandleAndKeepsAPendingError) {
  ProfilingOptions options;
  options.operations = true;
  const auto executor = create_profiled(options);
  const std::size_t handles = runtime().live_handles();
  const int error = gpu().provoke_error();
  EXPECT_GT(measure_peaks(*executor).gflops.fp64, 0);
  EXPECT_EQ(gpu().take_error(), error);
  EXPECT_EQ(runtime().live_handles(), handles);
  EXPECT_TRUE(executor->profile().executors.at(0).regions.empty());
}

TEST_P(GpuProbeTests, ACopyOfPageableMemoryIsSetAgainstThePinnedLink) {
  ProfilingOptions options;
  options.operations = true;
  const auto executor = create_profiled(options);
  runtime().costs.link_bytes_per_ns = 10;
  executor->measure_bandwidth();
  const Vector vector(executor, std::vector<double>(1 << 20));
  EXPECT_TRUE(contains(printed(executor->profile()), "50% link"));
}

TEST_P(GpuProbeTests, WithoutPinnedMemoryOnlyTheLinkIsUnknown) {
  const auto executor = create();
  runtime().fail_next("HostRegister", simulated::out_of_memory);
  const HardwareLimits limits = measure_peaks(*executor);
  EXPECT_EQ(limits.link_gbs, 0);
  EXPECT_GT(limits.gflops.fp64, 0);
  EXPECT_EQ(gpu().take_error(), 0);
}

TEST_P(GpuProbeTests, AFailedLaunchIsReportedAndFreesTheProbesMemory) {
  const auto executor = create();
  const std::size_t handles = runtime().live_handles();
  runtime().fail_next("LaunchKernel", simulated::launch_failure);
  EXPECT_TRUE(throws<DeviceError>([&] { measure_peaks(*executor); }, "LaunchKernel failed"));
  EXPECT_EQ(runtime().live_handles(), handles);
}

TEST_P(GpuProbeTests, ADeviceThatSlowsDownIsUnsteady) {
  const auto executor = create();
  int waits = 0;
  runtime().while_waiting = [&] {
    if (++waits == 3) runtime().costs.bytes_per_ns = 250;
  };
  EXPECT_NEAR(executor->measure_bandwidth(), 1000, 20);
  EXPECT_NEAR(executor->profiler().hardware().unsteady_low_gbs, 250, 5);
  runtime().while_waiting = nullptr;
}

LAPTIME_INSTANTIATE(GpuProbeTests, gpu_backends());

}  // namespace
}  // namespace laptime::test
