// Lanes under faults and limits that only the simulated runtime can bring about.

#include <laptime/profiling/options.hpp>

#include "backends/device.hpp"
#include "simulated/fixture.hpp"
#include "support/lane_fixture.hpp"

namespace laptime::test {
namespace {

using SimulatedLaneTests = LaneFixture<SimulatedTest>;

TEST_P(SimulatedLaneTests, NothingWaitsAndNoEventIsLeft) {
  const simulated::Nanoseconds before = simulated::now();
  for (int step = 0; step < 100; ++step) {
    pack(10);
    executor->wait_for(*halo);
  }
  executor->disable_profiling();
  const std::size_t timing_events = runtime().live_events();
  for (int step = 0; step < 100; ++step) executor->wait_for(*halo);
  EXPECT_EQ(runtime().live_events(), timing_events);
  halo.reset();
  executor.reset();
  EXPECT_EQ(runtime().live_events(), 0U);
  EXPECT_EQ(runtime().waits(), 0U);
  EXPECT_EQ(simulated::now(), before);
}

TEST_P(SimulatedLaneTests, ACallThatTheBudgetSkipsStillWaits) {
  charge_for_calls();
  ProfilingOptions options;
  options.overhead_budget = 0.01;
  executor->enable_profiling(options);
  constexpr int steps = 5000;
  for (int step = 0; step < steps; ++step) {
    gpu().spin(halo_stream.get(), 0.005);
    executor->wait_for(*halo);
  }
  EXPECT_LT(region_at(executor->profile(), {"wait for halo"}).timed_calls, steps / 2U);
  EXPECT_EQ(runtime().calls("StreamWaitEvent"), std::size_t{steps});
}

TEST_P(SimulatedLaneTests, AFullQueueStillWaits) {
  const double ms = held_ms([&] {
    busy(*executor, 1);
    for (std::size_t call = 0; call <= 2 * limits::pending_spans_per_thread; ++call) {
      executor->wait_for(*halo);
    }
    pack(30);
    executor->wait_for(*halo);
  });
  EXPECT_TRUE(took(ms, 30));
  EXPECT_TRUE(region_at(executor->profile(), {"wait for halo"}).device.value().estimated);
}

TEST_P(SimulatedLaneTests, AFailedCallIsThrownAndLeavesNoEventOrError) {
  executor->disable_profiling();
  for (const std::string function :
       {"GetDevice", "StreamIsCapturing", "ThreadExchangeStreamCaptureMode", "EventCreate",
        "EventRecord", "StreamWaitEvent"}) {
    runtime().fail_next(function, simulated::invalid_handle);
    EXPECT_TRUE(throws<DeviceError>([&] { executor->wait_for(*halo); }, function));
    EXPECT_EQ(runtime().live_events(), 0U) << function;
    EXPECT_EQ(gpu().take_error(), 0) << function;
    EXPECT_EQ(runtime().capture_mode(), simulated::CaptureMode::global) << function;
  }
}

TEST_P(SimulatedLaneTests, AFaultedKernelIsThrown) {
  pack(1);
  runtime().fail_always(simulated::launch_failure);
  for (int call = 0; call < 2; ++call) {
    EXPECT_TRUE(throws<DeviceError>([&] { executor->wait_for(*halo); }, "launch failure"));
  }
}

TEST_P(SimulatedLaneTests, AnotherDeviceMayBeCurrent) {
  gpu().set_device(1);
  const StreamOwner stream = gpu().create_stream();
  gpu().set_device(0);
  executor = gpu().borrow(stream.get(), 1);
  executor->enable_profiling();
  halo = executor->lane("halo", nullptr);  // Each device has a legacy stream of its own.
  pack(*halo, nullptr, 30);
  executor->wait_for(*halo);
  EXPECT_EQ(gpu().current_device(), 0);
  EXPECT_EQ(runtime().device_of_events(), 1);
  EXPECT_TRUE(took(device_ms({"wait for halo"}), 30));
}

TEST_P(SimulatedLaneTests, AStreamOfAnotherDeviceIsAnError) {
  const auto other = Executor::create(GetParam().kind, 1);
  const Lane misplaced = gpu().lane(*executor, "misplaced", gpu().stream_of(*other));
  EXPECT_TRUE(throws<DeviceError>([&] { executor->wait_for(misplaced); }, "EventRecord failed"));
  const Lane by_clock = executor->profiler().lane("by clock", other->device().make_clock());
  EXPECT_TRUE(throws<DeviceError>([&] { executor->wait_for(by_clock); }, "runtime and device"));
}

TEST_P(SimulatedLaneTests, AClockOfAnotherTypeIsDeclined) {
  struct IdleClock final : DeviceClock {
    ClockStatus create(Event& /*event*/) noexcept override { return {}; }
    void destroy(const Event* /*events*/, std::size_t /*count*/) noexcept override {}
    ClockStatus record(Event& /*event*/, bool /*in_flight*/) noexcept override { return {}; }
    ClockStatus query(Event /*event*/) noexcept override { return {}; }
    ClockStatus wait(Event /*event*/) noexcept override { return {}; }
    ClockStatus elapsed(Event /*start*/, Event /*stop*/, double& /*ms*/) noexcept override {
      return {};
    }
  } foreign;
  EXPECT_EQ(executor->device().make_clock()->order_after(foreign).code,
            ClockStatus::Code::declined);
  EXPECT_EQ(runtime().calls("StreamWaitEvent"), 0U);
}

TEST_P(SimulatedLaneTests, AWaitThatLosesARaceWithCloseLeavesTheDeadStreamAlone) {
  const auto own = executor->device().make_clock();
  const auto lanes = executor->device().make_lane_clock(halo_stream.get());
  executor->close();
  EXPECT_TRUE(contains(own->order_after(*lanes).reason, "closed"));
}

TEST_P(SimulatedLaneTests, ClosingTheExecutorClosesItsLanes) {
  pack(5);
  executor->close();
  halo_stream.reset();
  EXPECT_EQ(runtime().live_handles(), 0U);
  EXPECT_EQ(calls_during("", [&] { const auto region = halo->region("after"); }), 0U);
  EXPECT_TRUE(took(device_ms({"pack"}), 5));
}

TEST_P(SimulatedLaneTests, TheSimulationRefusesWhatCrossesACapturesEdge) {
  void* const stream = gpu().stream_of(*executor);
  gpu().begin_capture(stream);
  EXPECT_TRUE(throws<std::runtime_error>([&] { gpu().order(stream, halo_stream.get()); }, "905"));
  EXPECT_TRUE(throws<std::runtime_error>([&] { gpu().end_capture(stream); }, "901"));
  gpu().take_error();

  gpu().begin_capture(stream);
  gpu().order(halo_stream.get(), stream);
  pack(1);
  EXPECT_TRUE(throws<std::runtime_error>([&] { gpu().end_capture(stream); }, "904"));
}

LAPTIME_INSTANTIATE(SimulatedLaneTests, backends());

}  // namespace
}  // namespace laptime::test
