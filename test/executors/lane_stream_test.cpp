// Lanes on every GPU backend, real or simulated.

#include "support/lane_fixture.hpp"

namespace laptime::test {
namespace {

class StreamLaneTests : public LaneFixture<BackendTest> {
 protected:
  /// Whether 30 ms of work on the lane, and a wait for it, hold up the executor's stream as long.
  testing::AssertionResult wait_orders_the_streams() const {
    const double ms = held_ms([&] {
      pack(30);
      executor->wait_for(*halo);
    });
    return took(ms, 30);
  }
};

TEST_P(StreamLaneTests, OnlyWhatIsNotHiddenIsWaitedFor) {
  {
    const auto step = executor->region("step");
    pack(200);
    busy_in(*executor, "interior", 80);
    executor->wait_for(*halo);
    busy_in(*executor, "boundary", 10);
  }
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"step", "pack"}).lane, "halo");
  EXPECT_EQ(region_at(profile, {"step", "wait for halo"}).lane, "");
  EXPECT_TRUE(took(device_ms({"step", "pack"}), 200));
  EXPECT_TRUE(took(device_ms({"step", "interior"}), 80));
  EXPECT_TRUE(took(device_ms({"step", "boundary"}), 10));
  // The wait is shorter by however late a real host queued the interior.
  EXPECT_NEAR(device_ms({"step", "wait for halo"}), 120, GetParam().is_simulated ? 1e-4 : 30);
  EXPECT_EQ(warnings_of(profile), "");
}

TEST_P(StreamLaneTests, AHiddenLaneCostsNoWait) {
  pack(5);
  busy(*executor, 50);
  executor->wait_for(*halo);
  EXPECT_TRUE(took(device_ms({"wait for halo"}), 0));
}

TEST_P(StreamLaneTests, LaterWorkOnTheLaneIsNotWaitedFor) {
  const double ms = held_ms([&] {
    pack(20);
    executor->wait_for(*halo);
    pack(200);
  });
  EXPECT_TRUE(took(ms, 20));
  halo->close();
}

TEST_P(StreamLaneTests, DefaultAndPerThreadStreamsCanBeLanesOrWait) {
  const StreamOwner plain = gpu().create_stream();
  void* const per_thread = gpu().per_thread_stream();
  const std::pair<void*, void*> own_and_lane[] = {
      {plain.get(), nullptr},    {nullptr, plain.get()},   {plain.get(), per_thread},
      {per_thread, plain.get()}, {per_thread, per_thread}, {plain.get(), plain.get()}};
  for (const auto& [own, other] : own_and_lane) {
    executor = gpu().borrow(own);
    executor->enable_profiling();
    const Lane lane =
        other == nullptr ? executor->lane("halo", nullptr) : gpu().lane(*executor, "halo", other);
    executor->start_timer();
    pack(lane, other, 30);
    executor->wait_for(lane);
    executor->stop_timer();
    EXPECT_TRUE(took(executor->get_time_ms(), 30));
    EXPECT_TRUE(took(device_ms({"pack"}), 30));
  }
}

TEST_P(StreamLaneTests, AWaitJoinsAForkedCaptureAndAddsNoNode) {
  void* const stream = gpu().stream_of(*executor);
  gpu().begin_capture(stream);
  gpu().order(halo_stream.get(), stream);
  pack(40);
  busy_in(*executor, "interior", 1);
  executor->wait_for(*halo);
  busy_in(*executor, "boundary", 20);
  const CapturedGraph graph = gpu().end_capture(stream);
  EXPECT_EQ(graph.nodes, 3U);
  EXPECT_TRUE(took(held_ms(graph.launch), 60));
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"pack"}).captured_calls, 1U);
  EXPECT_EQ(region_at(profile, {"wait for halo"}).captured_calls, 1U);
  EXPECT_TRUE(wait_orders_the_streams());
}

TEST_P(StreamLaneTests, AWaitForksFromTheLanesCapture) {
  gpu().begin_capture(halo_stream.get());
  pack(40);
  executor->wait_for(*halo);
  busy_in(*executor, "boundary", 20);
  gpu().order(halo_stream.get(), gpu().stream_of(*executor));
  const CapturedGraph graph = gpu().end_capture(halo_stream.get());
  EXPECT_EQ(graph.nodes, 2U);
  const double ms = held_ms([&] {
    graph.launch();
    executor->wait_for(*halo);
  });
  EXPECT_TRUE(took(ms, 60));
}

TEST_P(StreamLaneTests, AWaitThatAGraphCannotHoldThrowsAndLeavesTheCaptureValid) {
  void* const stream = gpu().stream_of(*executor);
  const Lane legacy = executor->lane("legacy", nullptr);
  gpu().begin_capture(stream);
  busy(*executor, 1);
  EXPECT_TRUE(throws<DeviceError>([&] { executor->wait_for(*halo); }, "has not joined"));
  EXPECT_TRUE(throws<DeviceError>([&] { executor->wait_for(legacy); }, "legacy default stream"));
  EXPECT_EQ(gpu().end_capture(stream).nodes, 1U);

  const auto on_legacy = gpu().borrow(nullptr);
  const Lane captured = gpu().lane(*on_legacy, "captured", halo_stream.get());
  gpu().begin_capture(halo_stream.get());
  pack(1);
  EXPECT_TRUE(throws<DeviceError>([&] { on_legacy->wait_for(captured); }, "legacy default stream"));
  EXPECT_EQ(gpu().end_capture(halo_stream.get()).nodes, 1U);
  EXPECT_EQ(gpu().take_error(), 0);
}

TEST_P(StreamLaneTests, AnotherStreamsCaptureIsLeftAlone) {
  const StreamOwner captured = gpu().create_stream();
  gpu().begin_capture(captured.get());
  gpu().spin(captured.get(), 1);
  EXPECT_TRUE(wait_orders_the_streams());
  EXPECT_TRUE(took(device_ms({"pack"}), 30));
  EXPECT_EQ(gpu().end_capture(captured.get()).nodes, 1U);
}

TEST_P(StreamLaneTests, TheApplicationKeepsItsPendingErrorAndItsOrder) {
  const double ms = held_ms([&] {
    pack(30);
    const int error = gpu().provoke_error();
    const Lane made_meanwhile = gpu().lane(*executor, "halo", halo_stream.get());
    { const auto region = made_meanwhile.region("empty"); }
    executor->wait_for(made_meanwhile);
    EXPECT_EQ(gpu().take_error(), error);
  });
  EXPECT_TRUE(took(ms, 30));
  const int error = gpu().provoke_error();
  halo->close();
  EXPECT_EQ(gpu().take_error(), error);
}

TEST_P(StreamLaneTests, APendingErrorMovesNoWaitToAnotherThreadsStream) {
  const bool must_refuse = gpu().calls_erase_errors();
  const Lane lane = gpu().lane(*executor, "own", gpu().per_thread_stream());
  const double ms = held_ms([&] {
    pack(lane, gpu().per_thread_stream(), 30);
    const int error = gpu().provoke_error();
    if (must_refuse) {
      EXPECT_TRUE(throws<DeviceError>([&] { executor->wait_for(lane); }, "error pending"));
    } else {
      executor->wait_for(lane);
    }
    EXPECT_EQ(gpu().take_error(), error);
  });
  EXPECT_TRUE(took(ms, must_refuse ? 0 : 30));
}

TEST_P(StreamLaneTests, ThreadsWaitForOneLaneAtOnce) {
  const double ms = held_ms([&] {
    pack(200);
    std::vector<std::thread> threads;
    while (threads.size() < 4) {
      threads.emplace_back([&] {
        for (int call = 0; call < 20; ++call) EXPECT_NO_THROW(executor->wait_for(*halo));
      });
    }
    for (std::thread& thread : threads) thread.join();
  });
  EXPECT_TRUE(took(ms, 200));
  EXPECT_EQ(region_at(executor->profile(), {"wait for halo"}).calls, 80U);
}

TEST_P(StreamLaneTests, TheStreamMayBeDestroyedBeforeTheLane) {
  pack(20);
  halo_stream.reset();
  halo.reset();
  if (GetParam().kind == ExecutorKind::cuda) {
    EXPECT_TRUE(took(device_ms({"pack"}), 20));
  } else {
    EXPECT_TRUE(contains(warnings_of(executor->profile()), "call close() first"));
  }
  EXPECT_EQ(gpu().take_error(), 0);
}

TEST_P(StreamLaneTests, TheStreamAndTheExecutorMayBeDestroyedBeforeTheLane) {
  pack(1);
  executor->wait_for(*halo);
  halo_stream.reset();
  executor.reset();
  { const auto region = halo->region("after"); }
  halo->close();
  EXPECT_EQ(gpu().take_error(), 0);
}

TEST_P(StreamLaneTests, AStreamMustFitItsExecutor) {
  const auto other_vendors = [&] {
    return GetParam().kind == ExecutorKind::cuda
               ? executor->lane("x", static_cast<ihipStream_t*>(nullptr))
               : executor->lane("x", static_cast<CUstream_st*>(nullptr));
  };
  EXPECT_TRUE(throws<InputError>(other_vendors, "stream, but its executor uses"));
  EXPECT_TRUE(throws<InputError>([&] { create()->wait_for(*halo); }, "another executor"));
}

LAPTIME_INSTANTIATE(StreamLaneTests, gpu_backends());

TEST(HostLaneTests, TheHostExecutorHasNoStreams) {
  const auto host = HostExecutor::create();
  EXPECT_TRUE(throws<InputError>([&] { host->lane("x", nullptr); }, "needs a GPU executor"));
  EXPECT_TRUE(throws<InputError>([&] { host->lane("x", static_cast<CUstream_st*>(nullptr)); },
                                 "needs a GPU executor"));
}

}  // namespace
}  // namespace laptime::test
