#include "attach/profiled.hpp"

namespace laptime::test {
namespace {

Profiled with_kernels(const std::string& scenario, const std::string& before = "") {
  return profiled("simulated_kernels_subject " + scenario, "--kernels", before);
}

TEST(RunKernelsTests, ARangeGetsItsDeviceTimeFromItsKernelsWithoutAWait) {
  const Profiled result = with_kernels("ranges");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "1 waits\n");
  EXPECT_EQ(problems_in(result.profile), "");
  const Region main = region_at(result.profile, {"main"});
  EXPECT_NEAR(main.device.value().total_ms, 251, 1e-9);
  EXPECT_NEAR(main.device->self_ms, 1, 1e-9);
  EXPECT_EQ(main.kernels.at(0).name, "setup()");
  const Region step = region_at(result.profile, {"main", "step"});
  EXPECT_NEAR(step.device.value().total_ms, 250, 1e-9);
  EXPECT_EQ(step.kernels.at(0).calls, 1000U);
  EXPECT_FALSE(region_at(result.profile, {"main", "write"}).device);
  EXPECT_EQ(region_at(result.profile, {"(kernels outside regions)"}).kernels.at(0).name, "check()");
  EXPECT_TRUE(contains(squeezed(result.err), "main > step axpy(double*) 1000 250 ms"));
}

TEST(RunKernelsTests, MemoryDoesNotGrowWithTheRun) {
  const Profiled result = with_kernels("long");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_LT(std::stod(result.out), 1e6);  // Five bytes for each launch.
  const Region step = region_at(result.profile, {"step"});
  EXPECT_EQ(step.kernels.at(0).calls, 1'300'000U);
  EXPECT_NEAR(step.device.value().total_ms, 325'000, 1e-3);
}

TEST(RunKernelsTests, NothingIsRecordedUnasked) {
  const Profiled result = profiled("simulated_kernels_subject ranges");
  EXPECT_FALSE(region_at(result.profile, {"main"}).device);
  EXPECT_EQ(problems_in(result.profile), "");
}

TEST(RunKernelsTests, AProgramWithoutRangesStillShowsItsKernels) {
  EXPECT_TRUE(contains(squeezed(with_kernels("bare").err), "check() 1 4.00 ms"));
  EXPECT_TRUE(contains(squeezed(with_kernels("bare refused").err), "cuptiSubscribe failed"));
}

TEST(RunKernelsTests, WithoutCuptiRangesWorkAndTheReportSaysWhy) {
  const auto expect_reason = [](const Profiled& result, const std::string& reason) {
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(region_at(result.profile, {"main"}).calls, 1U);
    EXPECT_TRUE(contains(squeezed(result.err), reason));
  };
  expect_reason(with_kernels("ranges refused"), "not recorded: cuptiSubscribe failed");
  expect_reason(with_kernels("ranges", "LAPTIME_CUPTI_LIBRARY=./missing.so"),
                "could not be loaded");
  expect_reason(with_kernels("ranges", "CUDA_INJECTION64_PATH=./own.so"), "own.so was kept");
  expect_reason(with_kernels("host"), "did not start CUDA");
}

TEST(RunKernelsTests, AProfileTellsNoLaunchesFromNoRecords) {
  const auto is_complete = [](const Profiled& result) {
    return result.profile.executors.at(0).kernels_complete;
  };
  EXPECT_TRUE(is_complete(with_kernels("idle")));
  EXPECT_FALSE(is_complete(with_kernels("idle refused")));
  EXPECT_FALSE(is_complete(with_kernels("killed")));
  EXPECT_FALSE(is_complete(profiled("simulated_kernels_subject idle")));
}

TEST(RunKernelsTests, AKilledProgramsDeviceTimesAreMarkedAsIncomplete) {
  const Profiled result = with_kernels("killed");
  EXPECT_TRUE(region_at(result.profile, {"main", "step"}).device.value().estimated);
  EXPECT_TRUE(contains(warnings_of(result.profile), "latest kernels are missing"));
}

TEST(RunKernelsTests, ARangeThatAnotherThreadOpenedBeforeCudaStartedIsMarked) {
  const Profiled result = with_kernels("early");
  EXPECT_TRUE(region_at(result.profile, {"work"}).device.value().estimated);
  EXPECT_TRUE(region_at(result.profile, {"early"}).kernels_incomplete);
  EXPECT_TRUE(contains(warnings_of(result.profile), "as the recording began"));
}

TEST(RunKernelsTests, AForkedChildLeavesTheRecordsToItsParent) {
  const Profiled result = with_kernels("forking");
  ASSERT_EQ(result.profile.executors.size(), 1U) << result.err;
  EXPECT_EQ(region_at(result.profile, {"main", "step"}).kernels.at(0).calls, 1000U);
}

TEST(RunKernelsTests, KokkossFencesAreDeclinedOnlyOnCudaAndWhileCuptiRecords) {
  const Profiled result = with_kernels("kokkos");
  EXPECT_EQ(result.out, "fences declined\nHIP\nfence\nfence\n1 waits\n");
  EXPECT_NEAR(region_at(result.profile, {"on CUDA"}).device.value().total_ms, 3, 1e-9);
  EXPECT_EQ(with_kernels("kokkos refused").out, "fences kept\nHIP\n1 waits\n");
  EXPECT_EQ(profiled("simulated_kernels_subject kokkos").out, "fences kept\nHIP\n1 waits\n");
}

}  // namespace
}  // namespace laptime::test
