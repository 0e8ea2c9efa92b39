// What laptime does about the peculiarities of the vendors' devices, runtimes and tools.

#include "activity/fixture.hpp"
#include "simulated/fixture.hpp"

#if LAPTIME_HAS_CUPTI
#include "simulated/cupti.hpp"
#endif

namespace laptime::test {
namespace {

constexpr std::size_t one_mebibyte = std::size_t{1} << 20;

class SimulatedVendorTests : public SimulatedTest {
 protected:
  bool is_hip() const { return GetParam().kind == ExecutorKind::hip; }
};

TEST_P(SimulatedVendorTests, TheCacheSizeIsThatOfTheLastLevel) {
  const auto cache_of = [&](const char* architecture) {
    runtime().architecture = architecture;
    return list_devices(GetParam().kind).at(0).cache_bytes;
  };
  constexpr std::size_t level_2 = simulated::Runtime::cache_bytes;
  EXPECT_EQ(cache_of("gfx90a:sramecc+:xnack-"), level_2);
  EXPECT_EQ(cache_of("gfx9420"), level_2);
  EXPECT_EQ(cache_of("gfx942:sramecc+:xnack-"), is_hip() ? 256 * one_mebibyte : level_2);
  EXPECT_EQ(cache_of("gfx1100"), is_hip() ? 96 * one_mebibyte : level_2);
}

TEST_P(SimulatedVendorTests, TheProbeDoesNotMeasureTheInfinityCache) {
  if (!is_hip()) GTEST_SKIP() << "only AMD has one";
  runtime().architecture = "gfx1034";
  const auto executor = create();
  executor->measure_bandwidth();
  EXPECT_EQ(executor->profiler().hardware().cache_bytes, 16 * one_mebibyte);

  runtime().architecture = "gfx942";  // Its cache is as large as the simulated memory.
  EXPECT_TRUE(throws<DeviceError>([&] { create()->measure_bandwidth(); }, "too little"));
}

TEST_P(SimulatedVendorTests, OnlyHipRegionsGoWithoutASystemFence) {
  const auto executor = create_profiled();
  // The second round records pending events again, which on HIP replaces them.
  for (int round = 0; round < 2; ++round) time_work(*executor, 5);
  EXPECT_EQ(runtime().live_events(), 2U);
  EXPECT_EQ(runtime().live_fenceless_events(), 0U);

  executor->push_region("abandoned");
  runtime().fail_next("EventRecord", simulated::invalid_handle);
  executor->pop_region();  // Its pending start event returns to the pool.
  busy_in(*executor, "work", 3);
  EXPECT_EQ(runtime().calls("EventDestroy") > 2, is_hip());
  EXPECT_EQ(runtime().live_events(), 4U);
  EXPECT_EQ(runtime().live_fenceless_events(), is_hip() ? 2U : 0U);
  EXPECT_TRUE(took(work_times(region_at(executor->profile(), {"work"})).total_ms, 3));
}

TEST_P(SimulatedVendorTests, HipBefore56GetsPlainEvents) {
  runtime().hip_version = 50'221'153;
  const auto executor = create_profiled();
  busy_in(*executor, "work", 3);
  EXPECT_EQ(runtime().live_fenceless_events(), 0U);
  EXPECT_TRUE(took(work_times(region_at(executor->profile(), {"work"})).total_ms, 3));
}

TEST_P(SimulatedVendorTests, ASpanJustBelowZeroReadsZero) {
  const auto executor = create_profiled();
  const auto resolution_ms = static_cast<float>(executor->profiler().hardware().resolution_ms);
  time_work(*executor, 1);
  runtime().falsify_next_elapsed(-0.9F * resolution_ms);
  EXPECT_EQ(executor->get_time_ms(), 0);
  time_work(*executor, 1);
  runtime().falsify_next_elapsed(-2 * resolution_ms);
  EXPECT_TRUE(throws<DeviceError>([&] { executor->get_time_ms(); }, "impossible"));

  const Lane lane = executor->lane("lane", nullptr);
  const auto read_as = [&](const char* name, float milliseconds) {
    runtime().falsify_next_elapsed(milliseconds);
    return region_at(executor->profile(), {name}).device;
  };
  busy_in(*executor, "own", 1);
  EXPECT_EQ(read_as("own", -0.9F * resolution_ms).value().total_ms, 0);
  { const auto region = lane.region("on a lane"); }
  EXPECT_EQ(read_as("on a lane", -0.9F * resolution_ms).value().total_ms, 0);
  EXPECT_EQ(warnings_of(executor->profile()), "");
  busy_in(*executor, "impossible", 1);
  EXPECT_FALSE(read_as("impossible", -2 * resolution_ms).has_value());
}

LAPTIME_INSTANTIATE(SimulatedVendorTests, backends());

#if LAPTIME_HAS_CUPTI

using SimulatedToolTests = SimulatedTest;

TEST_P(SimulatedToolTests, TheOutsideProfilerIsSwitchedInTheRelaxedCaptureMode) {
  const auto executor = create();
  profile_external(*executor, [&] {
    EXPECT_EQ(runtime().capture_mode(), simulated::CaptureMode::global);
    runtime().fail_next("StreamSynchronize", simulated::unknown);
  });
  ASSERT_EQ(runtime().profiler_switches.size(), 2U);
  for (const simulated::ProfilerSwitch& one : runtime().profiler_switches) {
    EXPECT_EQ(one.mode, simulated::CaptureMode::relaxed) << one.on;
  }
  EXPECT_EQ(runtime().capture_mode(), simulated::CaptureMode::global);
}

TEST_P(SimulatedToolTests, CuptiIsCalledInTheRelaxedCaptureMode) {
  auto executor = create();
  std::size_t calls_seen = 0;
  std::size_t relaxed_calls = 0;
  runtime().before_mode_changes = [&] {
    const std::size_t earlier = std::exchange(calls_seen, simulated::cupti().calls());
    if (runtime().capture_mode() == simulated::CaptureMode::relaxed) {
      relaxed_calls += calls_seen - earlier;
    }
  };
  ActivityOptions options;
  options.benchmark_ms = 0;
  EXPECT_EQ(benchmark_activity(
                *executor, [] {}, options)
                .unavailable,
            "");
  {
    ActivityTrace abandoned(*executor);
    abandoned.start();
    executor.reset();
  }
  runtime().before_mode_changes = nullptr;
  EXPECT_TRUE(simulated::cupti().is_released());
  EXPECT_GT(relaxed_calls, 0U);
  EXPECT_EQ(relaxed_calls, simulated::cupti().calls());
}

LAPTIME_INSTANTIATE(SimulatedToolTests, traced_backends());

#endif

}  // namespace
}  // namespace laptime::test
