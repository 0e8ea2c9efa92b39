// Two queues in one tree. Gates, not timing, decide which of them is ahead.

#include <thread>

#include "opencl/fixture.hpp"

namespace laptime::test::opencl {
namespace {

class OpenClLaneTests : public QueueTest {
 protected:
  void SetUp() override {
    QueueTest::SetUp();
    if (queue != nullptr) halo_queue = create_queue();
  }

  Lane halo_lane() {
    return profiler->lane("halo", std::make_unique<OpenClClock>(halo_queue.get()));
  }

  /// The region "pack" on the lane, between two kernels that are not part of it.
  Bounds pack(const Lane& halo) {
    Bounds bounds;
    bounds.before = launch(halo_queue, brief);
    {
      const auto region = halo.region("pack");
      bounds.first = bounds.last = launch(halo_queue, 10 * lengthy);
    }
    bounds.after = launch(halo_queue, brief);
    return bounds;
  }

  /// Queues many rounds while the lane is held. In each, a kernel has to follow one on the lane.
  void expect_every_wait_to_order(std::size_t rounds) {
    const Lane halo = halo_lane();
    std::vector<std::pair<Event, Event>> pairs;
    Gate gate(halo_queue);
    for (std::size_t round = 0; round < rounds; ++round) {
      const Event sent = launch(halo_queue, 50 * brief);
      profiler->wait_for(halo);
      pairs.emplace_back(sent, launch(1));
    }
    // A kernel that was not made to wait gets the time to run too early.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    ASSERT_TRUE(gate.open());
    for (const auto& [sent, used] : pairs) ASSERT_LE(end_ns(sent), start_ns(used));
  }

  Queue halo_queue;
};

TEST_F(OpenClLaneTests, AHiddenLaneIsInNeitherTheWaitNorTheParent) {
  const Lane halo = halo_lane();
  Gate gate(queue);
  Bounds step;
  step.before = launch(brief);
  profiler->push_region("step");
  const Bounds packing = pack(halo);
  step.first = launch(lengthy);
  profiler->wait_for(halo);
  step.last = launch(brief);
  profiler->pop_region();
  step.after = launch(brief);
  finish(halo_queue);
  ASSERT_TRUE(gate.open());

  // The lane was done before any of the kernels began that bound the step and the wait.
  ASSERT_LE(end_ns(packing.after), start_ns(step.before));
  const double gap_ms = 1e-6 * static_cast<double>(start_ns(step.last) - end_ns(step.first));
  const double wait_ms = device_ms({"step", "wait for halo"});
  EXPECT_TRUE(is_within(wait_ms, 0, gap_ms));
  EXPECT_TRUE(is_within(device_ms({"step"}), step));
  EXPECT_TRUE(is_within(device_ms({"step", "pack"}), packing));

  const Profile profile = profiler->profile();
  const Times parent = region_at(profile, {"step"}).device.value();
  EXPECT_NEAR(parent.self_ms, parent.total_ms - wait_ms, 1e-9);
  EXPECT_EQ(region_at(profile, {"step", "pack"}).lane, "halo");
  EXPECT_EQ(region_at(profile, {"step", "wait for halo"}).lane, "");
  EXPECT_EQ(warnings_of(profile), "");
}

TEST_F(OpenClLaneTests, AnExposedLaneIsBilledToTheWaitAndNotToTheNextKernel) {
  // Makes sure that the wait's span has begun before the lane is let go, however slow the device.
  struct PunctualClock : OpenClClock {
    explicit PunctualClock(cl_command_queue timed) : OpenClClock(timed), own(timed) {}
    ClockStatus order_after(DeviceClock& other) noexcept override {
      EXPECT_EQ(clFinish(own), CL_SUCCESS);
      return OpenClClock::order_after(other);
    }
    cl_command_queue own;
  };
  profile_with(std::make_unique<PunctualClock>(queue.get()));
  const Lane halo = halo_lane();
  Gate gate(halo_queue);
  const Bounds packing = pack(halo);
  const Event interior = launch(brief);
  profiler->wait_for(halo);
  profiler->push_region("boundary");
  const Event boundary = launch(brief);
  profiler->pop_region();
  const Event after = launch(brief);
  ASSERT_TRUE(gate.open());

  EXPECT_TRUE(
      is_within(device_ms({"wait for halo"}), {interior, packing.before, packing.after, boundary}));
  EXPECT_TRUE(is_within(device_ms({"boundary"}), {packing.after, boundary, boundary, after}));
  EXPECT_TRUE(is_within(device_ms({"pack"}), packing));
}

TEST_F(OpenClLaneTests, AWaitLeavesOutWorkThatTheLaneGetsLater) {
  const Lane halo = halo_lane();
  profiler->wait_for(halo);
  Gate gate(halo_queue);
  EXPECT_EQ(region_at(profiler->profile(), {"wait for halo"}).timed_calls, 1U);
  EXPECT_TRUE(gate.open());
}

TEST_F(OpenClLaneTests, AWaitOrdersWithEveryCallTimed) {
  expect_every_wait_to_order(100);
  EXPECT_EQ(region_at(profiler->profile(), {"wait for halo"}).timed_calls, 100U);
}

TEST_F(OpenClLaneTests, AWaitOrdersWithProfilingOff) {
  profiler->disable();
  expect_every_wait_to_order(100);
  EXPECT_EQ(profiler->profile().find({"wait for halo"}), nullptr);
}

TEST_F(OpenClLaneTests, AWaitOrdersInCallsThatABudgetSkips) {
  ProfilingOptions options;
  options.overhead_budget = 0.01;
  profiler->enable(options);
  expect_every_wait_to_order(1000);
  const Region wait = region_at(profiler->profile(), {"wait for halo"});
  EXPECT_EQ(wait.calls, 1000U);
  EXPECT_LT(wait.timed_calls, wait.calls);
}

TEST_F(OpenClLaneTests, ALanesQueueMayBeReleasedWithRegionsPending) {
  Gate gate(halo_queue);
  const Bounds packing = pack(halo_lane());
  halo_queue.reset();
  ASSERT_TRUE(gate.open());
  EXPECT_TRUE(is_within(device_ms({"pack"}), packing));
}

TEST_F(OpenClLaneTests, AQueueOfAnotherContextCannotBeWaitedFor) {
  const auto foreign = create_context();
  halo_queue = create_queue(CL_QUEUE_PROFILING_ENABLE, foreign.get());
  const Lane halo = halo_lane();
  EXPECT_TRUE(throws<DeviceError>([&] { profiler->wait_for(halo); }, "of the same context"));
}

}  // namespace
}  // namespace laptime::test::opencl
