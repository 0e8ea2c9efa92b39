#include "bindings/fixture.hpp"
#include "simulated/runtime.hpp"
#include "support/gpu.hpp"

namespace laptime::test {
namespace {

struct Vendor {
  const char* name;
  int backend;
  const Gpu& (*gpu)();
  simulated::Runtime& (*runtime)();
  simulated::Flavor flavor;
};

std::ostream& operator<<(std::ostream& out, const Vendor& vendor) { return out << vendor.name; }

class CGpuTests : public testing::TestWithParam<Vendor> {
 protected:
  CGpuTests() {
    runtime.reset(GetParam().flavor);
    stream = gpu.create_stream();
    executor = enabled_executor(GetParam().backend, stream.get());
  }
  ~CGpuTests() override { laptime_executor_destroy(executor); }

  const Gpu& gpu = GetParam().gpu();
  simulated::Runtime& runtime = GetParam().runtime();
  StreamOwner stream;
  laptime_executor executor{};
};

TEST_P(CGpuTests, RegionsTimeTheCallersStreamWithoutWaiting) {
  laptime_executor_push(executor, "solve");
  gpu.spin(stream.get(), 2);
  laptime_push("kernel");
  gpu.spin(stream.get(), 5);
  laptime_pop();
  laptime_executor_pop(executor);
  EXPECT_EQ(runtime.waits(), 0U);
  const CProfile profile(executor);
  EXPECT_EQ(profile["solve"].has_device, 1);
  EXPECT_NEAR(profile["solve"].device.self_ms, 2, 1e-4);
  EXPECT_NEAR(profile["solve/kernel"].device.total_ms, 5, 1e-4);
  EXPECT_TRUE(contains(profile.table(), "Simulated"));
}

TEST_P(CGpuTests, TheTimerWaitsOnlyWhenAsked) {
  laptime_start_timer(executor);
  gpu.spin(stream.get(), 3);
  laptime_stop_timer(executor);
  double ms = 0;
  EXPECT_EQ(laptime_try_get_time_ms(executor, &ms), LAPTIME_NOT_READY);
  EXPECT_EQ(laptime_get_time_ms(executor, &ms), LAPTIME_OK);
  EXPECT_NEAR(ms, 3, 1e-4);
}

TEST_P(CGpuTests, HostTimesOnlyMakesNoVendorCall) {
  laptime_options options{};
  options.host_times_only = 1;
  laptime_enable(executor, &options);
  const std::size_t before = runtime.calls();
  laptime_executor_push(executor, "solve");
  laptime_executor_pop(executor);
  EXPECT_EQ(runtime.calls(), before);
}

TEST_P(CGpuTests, WaitingForALaneShowsTheTimeThatWasNotHidden) {
  const StreamOwner other = gpu.create_stream();
  laptime_lane halo;
  ASSERT_EQ(laptime_lane_create(&halo, executor, "halo", other.get()), LAPTIME_OK);
  laptime_executor_push(executor, "step");
  laptime_lane_push(halo, "pack");
  gpu.spin(other.get(), 7);
  laptime_lane_pop(halo);
  gpu.spin(stream.get(), 4);
  EXPECT_EQ(laptime_wait_for(executor, halo), LAPTIME_OK) << laptime_last_error();
  laptime_executor_pop(executor);
  EXPECT_EQ(laptime_lane_close(halo), LAPTIME_OK);
  EXPECT_EQ(laptime_lane_destroy(halo), LAPTIME_OK);
  EXPECT_EQ(laptime_wait_for(executor, halo), LAPTIME_BAD_HANDLE);
  const CProfile profile(executor);
  EXPECT_NEAR(profile["step/pack"].device.total_ms, 7, 1e-4);
  EXPECT_NEAR(profile["step/wait for halo"].device.total_ms, 3, 1e-4);
}

TEST_P(CGpuTests, DestroyingFreesTheEventsThoughAnotherThreadHasUsedTheExecutor) {
  laptime_executor_push(executor, "solve");
  laptime_executor_pop(executor);
  ASSERT_GT(runtime.live_events(), 0U);
  stream.reset();
  std::thread([&] { EXPECT_EQ(laptime_executor_destroy(executor), LAPTIME_OK); }).join();
  EXPECT_EQ(runtime.live_events(), 0U);
}

TEST_P(CGpuTests, TheDeviceIsTheCurrentOneOrMustExist) {
  gpu.set_device(1);
  const laptime_executor second = enabled_executor(GetParam().backend);
  laptime_executor_push(second, "solve");
  laptime_executor_pop(second);
  EXPECT_EQ(runtime.device_of_events(), 1);
  laptime_executor_destroy(second);
  gpu.set_device(0);
  laptime_executor missing;
  EXPECT_EQ(laptime_executor_create(&missing, GetParam().backend, nullptr, 2, nullptr),
            LAPTIME_DEVICE_ERROR);
  EXPECT_TRUE(contains(laptime_last_error(), "numbered 0 to 1")) << laptime_last_error();
}

constexpr Vendor vendors[] = {
#if LAPTIME_HAS_CUDA
    {"cuda", LAPTIME_CUDA, cuda::gpu, simulated::cuda, simulated::Flavor::cuda},
#endif
#if LAPTIME_HAS_HIP
    {"hip6", LAPTIME_HIP, hip::gpu, simulated::hip, simulated::Flavor::hip6},
    {"hip7", LAPTIME_HIP, hip::gpu, simulated::hip, simulated::Flavor::hip7},
#endif
};

INSTANTIATE_TEST_SUITE_P(, CGpuTests, testing::ValuesIn(vendors),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace laptime::test
