// What regions ask of a vendor's runtime.

#include "simulated/fixture.hpp"

namespace laptime::test {
namespace {

using SimulatedRegionTests = SimulatedTest;

TEST_P(SimulatedRegionTests, AThousandNestedRegionsNeverWaitForAHeldStream) {
  const auto executor = create_profiled();
  const simulated::Nanoseconds before = simulated::now();
  busy(*executor, 3.6e6);
  for (int depth = 0; depth < 1000; ++depth) {
    executor->push_region("level");
    busy(*executor, 1);
  }
  for (int depth = 0; depth < 1000; ++depth) executor->pop_region();
  EXPECT_EQ(runtime().waits(), 0U);
  EXPECT_EQ(simulated::now(), before);
  const Profile profile = executor->profile();
  EXPECT_EQ(runtime().waits(), 1U);
  int remaining = 1000;
  for (const auto* level = &profile.executors[0].regions; !level->empty();
       level = &level->at(0).children) {
    ASSERT_TRUE(took(level->at(0).device->total_ms, remaining--));
  }
  EXPECT_EQ(remaining, 0);
}

TEST_P(SimulatedRegionTests, TheSteadyStateIsTwoRecordsTheirGuardsAndOneRead) {
  const auto executor = create_profiled();
  constexpr std::size_t calls = 3200;
  const auto run = [&] {
    for (std::size_t call = 0; call < calls; ++call) {
      const auto region = executor->region(call % 2 == 0 ? "even" : "odd, and with a long name");
      sleep(0.001 * static_cast<double>(call % 100));
    }
  };
  run();
  EXPECT_EQ(allocations_during(run), 0U);
  EXPECT_EQ(calls_during("EventCreate", run), 0U);
  EXPECT_EQ(calls_during("EventRecord", run), 2 * calls);
  EXPECT_EQ(calls_during("EventElapsedTime", run), calls);
  EXPECT_LE(calls_during("EventQuery", run), calls / 16);
  EXPECT_LE(calls_during("ThreadExchangeStreamCaptureMode", run), calls / 16);
  EXPECT_LE(calls_during("", run), calls * 9 + calls / 4);
  EXPECT_EQ(runtime().waits(), 0U);
}

TEST_P(SimulatedRegionTests, WithoutDeviceTimeRegionsMakeNoVendorCall) {
  ProfilingOptions options;
  options.device_time = false;
  const auto executor = create_profiled(options);
  EXPECT_EQ(calls_during("",
                         [&] {
                           const auto region = executor->region("host only", Work{1000});
                           sleep(2);
                         }),
            0U);
  const Profile profile = executor->profile();
  EXPECT_TRUE(took(region_at(profile, {"host only"}).host.total_ms, 2));
  EXPECT_EQ(region_at(profile, {"host only"}).timed_calls, 1U);
  EXPECT_FALSE(region_at(profile, {"host only"}).device);
  EXPECT_FALSE(contains(printed(profile), "GB/s"));
}

TEST_P(SimulatedRegionTests, ExecutorsThatNeverProfileMakeNoEvent) {
  for (int count = 0; count < 100'000; ++count) {
    const auto executor = gpu().borrow(nullptr);
    const auto region = executor->region("off");
    executor->start_timer();
  }
  EXPECT_EQ(runtime().calls("EventCreate"), 0U);
}

TEST_P(SimulatedRegionTests, AMillionRegionsUseABoundedPoolAndSumExactly) {
  auto executor = create_profiled();
  for (int call = 0; call < 1'000'000; ++call) {
    const auto region = executor->region("step");
    simulated::advance(3000);
  }
  EXPECT_NEAR(region_at(executor->profile(), {"step"}).device->total_ms, 3000, 1e-9);
  EXPECT_LE(runtime().calls("EventCreate"), 200U);
  executor.reset();
  EXPECT_EQ(runtime().calls("EventDestroy"), runtime().calls("EventCreate"));
  EXPECT_EQ(runtime().live_handles(), 0U);
}

TEST_P(SimulatedRegionTests, AfterAFaultTheProfileKeepsWhatItHad) {
  const auto executor = create_profiled();
  busy_in(*executor, "good", 3);
  executor->profile();
  busy_in(*executor, "faulty", 3);
  runtime().fail_always(simulated::launch_failure);
  for (int call = 0; call < 100; ++call) const auto region = executor->region("after");
  Profile profile;
  EXPECT_LT(calls_during("", [&] { profile = executor->profile(); }), 20U);
  EXPECT_TRUE(took(region_at(profile, {"good"}).device->total_ms, 3));
  EXPECT_FALSE(region_at(profile, {"faulty"}).device);
  EXPECT_EQ(region_at(profile, {"after"}).calls, 100U);
  EXPECT_TRUE(contains(warnings_of(profile), "unspecified launch failure"));
}

LAPTIME_INSTANTIATE(SimulatedRegionTests, backends());

}  // namespace
}  // namespace laptime::test
