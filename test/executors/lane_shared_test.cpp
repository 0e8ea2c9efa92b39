// Lanes on every backend that queues its work: the GPUs, real or simulated, and OpenCL.

#include "backends/device.hpp"
#include "support/fixture.hpp"

namespace laptime::test {
namespace {

std::vector<Backend> queueing_backends() {
  std::vector<Backend> queueing;
  for (const Backend& backend : backends()) {
    if (backend.gpu != nullptr || backend.foreign != nullptr) queueing.push_back(backend);
  }
  return queueing;
}

/// The lane "halo" is the stream of a second executor, whose timer tells how far it has got.
class SharedLaneTests : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    halo_owner = create_profiled();
    executor = create();
    void* const stream = halo_owner->device().stream();
    halo = is_gpu() ? gpu().lane(*executor, "halo", stream)
                    : executor->profiler().lane("halo", executor->device().make_lane_clock(stream));
  }

  void pack(double ms) const {
    const auto region = halo->region("pack");
    busy(*halo_owner, ms);
  }

  /// Whether the lane's work is over once the executor's stream has got past a wait for it.
  bool wait_orders_the_streams() const {
    time_work(*halo_owner, 50);
    executor->wait_for(*halo);
    busy(*executor, 1);
    executor->synchronize();
    return halo_owner->try_get_time_ms().has_value();
  }

  /// A foreign runtime shares the host's cores, so under load only the lower bound holds there.
  testing::AssertionResult lasted(double measured_ms, double expected_ms) const {
    return took(is_gpu() ? measured_ms : std::min(measured_ms, expected_ms), expected_ms);
  }

  std::shared_ptr<Executor> halo_owner;
  std::shared_ptr<Executor> executor;
  std::optional<Lane> halo;
};

TEST_P(SharedLaneTests, AWaitOrdersTheStreamsWithProfilingOn) {
  executor->enable_profiling();
  EXPECT_TRUE(wait_orders_the_streams());
  EXPECT_EQ(region_at(executor->profile(), {"wait for halo"}).timed_calls, 1U);
}

TEST_P(SharedLaneTests, AWaitOrdersTheStreamsWithProfilingOff) {
  EXPECT_TRUE(wait_orders_the_streams());
  executor->enable_profiling();
  executor->disable_profiling();
  EXPECT_TRUE(wait_orders_the_streams());
  EXPECT_EQ(executor->profile().find({"wait for halo"}), nullptr);
}

TEST_P(SharedLaneTests, TheHostDoesNotWait) {
  executor->enable_profiling();
  executor->start_timer();
  executor->synchronize();  // The timer has then started before the lane's work, under any load.
  pack(1000);
  executor->wait_for(*halo);
  executor->stop_timer();
  EXPECT_EQ(executor->try_get_time_ms(), std::nullopt);
  EXPECT_TRUE(lasted(executor->get_time_ms(), 1000));
}

TEST_P(SharedLaneTests, TheTreeNamesEachRegionsLane) {
  executor->enable_profiling();
  {
    const auto step = executor->region("step");
    pack(20);
    busy_in(*executor, "interior", 5);
    executor->wait_for(*halo);
  }
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"step", "pack"}).lane, "halo");
  EXPECT_EQ(region_at(profile, {"step", "interior"}).lane, "");
  EXPECT_EQ(region_at(profile, {"step", "wait for halo"}).lane, "");
  EXPECT_TRUE(lasted(region_at(profile, {"step", "pack"}).device.value().total_ms, 20));
  EXPECT_EQ(warnings_of(profile), "");
}

TEST_P(SharedLaneTests, AClosedLaneKeepsItsTimesAndLetsItsStreamGo) {
  executor->enable_profiling();
  pack(20);
  halo->close();
  halo_owner.reset();
  { const auto region = halo->region("after"); }
  EXPECT_TRUE(throws<DeviceError>([&] { executor->wait_for(*halo); }, "closed"));
  const Profile profile = executor->profile();
  EXPECT_TRUE(lasted(region_at(profile, {"pack"}).device.value().total_ms, 20));
  EXPECT_FALSE(region_at(profile, {"after"}).device.has_value());
}

LAPTIME_INSTANTIATE(SharedLaneTests, queueing_backends());

}  // namespace
}  // namespace laptime::test
