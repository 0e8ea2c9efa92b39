#include <algorithm>
#include <atomic>
#include <cmath>
#include <random>
#include <thread>

#include "virtual/fixture.hpp"

namespace laptime::test {
namespace {

using DeviceSpanTests = VirtualTest;

ProfilingOptions with_timeline() {
  ProfilingOptions options;
  options.timeline = true;
  return options;
}

TEST_F(DeviceSpanTests, TooManyPendingCallsAreCountedAndEstimated) {
  const auto profiler = on_stream();
  for (int call = 0; call < 20'000; ++call) busy_in(*profiler, "step", call == 0 ? 500 : 1);
  busy_in(*profiler, "rare", 7);
  EXPECT_LE(stream->live_events(), 2 * limits::pending_spans_per_thread + 2);
  EXPECT_EQ(stream->calls(FakeStream::Call::wait), 0U);
  const Profile profile = profiler->profile();
  const Region step = region_at(profile, {"step"});
  EXPECT_EQ(step.calls, 20'000U);
  EXPECT_EQ(step.timed_calls, limits::pending_spans_per_thread);
  EXPECT_TRUE(step.device->estimated);
  EXPECT_TRUE(std::isinf(step.device->error_ms));
  EXPECT_TRUE(is_exactly(step.device->total_ms, 20'499));
  EXPECT_TRUE(is_exactly(region_at(profile, {"rare"}).device->total_ms, 7));
  EXPECT_TRUE(contains(printed(profile), "~20.5 s"));
  EXPECT_TRUE(contains(warnings_of(profile), "already pending"));
}

TEST_F(DeviceSpanTests, AFullQueueDrainsOnceTheDeviceCatchesUp) {
  const auto profiler = on_stream();
  for (int call = 0; call < 17'000; ++call) busy_in(*profiler, "step", 1);
  synchronize(*profiler);
  for (int call = 0; call < 1000; ++call) busy_in(*profiler, "step", 1);
  EXPECT_GT(region_at(profiler->profile(), {"step"}).timed_calls,
            limits::pending_spans_per_thread + 900);
}

TEST_F(DeviceSpanTests, PercentilesAreWithinThreePercentAtAnyScale) {
  std::mt19937 random(7);
  for (const double typical_ms : {1e-4, 0.02, 3.0, 5e4}) {
    const auto profiler = on_stream();
    std::vector<double> times(1000);
    for (double& ms : times) {
      ms = 1e-6 * std::ceil(1e6 * typical_ms * std::lognormal_distribution<>(0, 1)(random));
      busy_in(*profiler, "step", ms);
    }
    std::sort(times.begin(), times.end());
    const Times device = *region_at(profiler->profile(), {"step"}).device;
    EXPECT_NEAR(device.median_ms / times[499], 1, 0.03);
    EXPECT_NEAR(device.p99_ms / times[989], 1, 0.03);
  }
}

TEST_F(DeviceSpanTests, AnImpossibleSpanIsCountedButNotTimed) {
  for (const float reading : {-5.0F, NAN, INFINITY}) {
    const auto profiler = on_stream();
    for (int call = 0; call < 3; ++call) {
      const auto region = profiler->region("step", Work{1e6});
      busy(2);
    }
    stream->falsify_next_elapsed(reading);
    const Profile profile = profiler->profile();
    EXPECT_EQ(region_at(profile, {"step"}).calls, 3U);
    EXPECT_EQ(region_at(profile, {"step"}).timed_calls, 2U);
    EXPECT_TRUE(is_exactly(region_at(profile, {"step"}).device->total_ms, 6));
    EXPECT_TRUE(contains(warnings_of(profile), "impossible span"));
  }
}

TEST_F(DeviceSpanTests, AZeroSpanGivesNoRate) {
  const auto profiler = on_stream();
  { const auto region = profiler->region("empty", Work{1e6, 1e6}); }
  EXPECT_FALSE(contains(printed(profiler->profile()), "GB/s"));
}

TEST_F(DeviceSpanTests, AnOpenCallKeepsTheSelfTimeOfEarlierOnes) {
  const auto profiler = on_stream();
  {
    const auto step = profiler->region("step");
    busy(3);
    busy_in(*profiler, "kernel", 2);
  }
  const auto step = profiler->region("step");
  busy_in(*profiler, "kernel", 2);
  const Region seen = region_at(profiler->profile(), {"step"});
  EXPECT_TRUE(is_exactly(seen.device->total_ms, 7));
  EXPECT_TRUE(is_exactly(seen.device->self_ms, 3));
}

TEST_F(DeviceSpanTests, ASnapshotsWaitCountsAsWaiting) {
  const auto profiler = on_stream();
  {
    const auto step = profiler->region("step");
    busy_in(*profiler, "kernel", 5);
    profiler->profile();
  }
  EXPECT_TRUE(is_exactly(region_at(profiler->profile(), {"step"}).wait_ms, 5));
}

TEST_F(DeviceSpanTests, ThreadsGoOnWhileASnapshotWaits) {
  const auto profiler = on_stream();
  busy_in(*profiler, "step", 5);
  std::atomic<int> stage{0};
  stream->while_waiting = [&] {
    for (stage = 1; stage != 2;) std::this_thread::yield();
  };
  std::thread reader([&] { profiler->profile(); });
  while (stage != 1) std::this_thread::yield();
  for (int call = 0; call < 200; ++call) {
    busy_in(*profiler, "step", 5);
    sleep(10);
  }
  stage = 2;
  reader.join();
  stream->while_waiting = nullptr;
  EXPECT_TRUE(is_exactly(region_at(profiler->profile(), {"step"}).device->total_ms, 1005));
}

TEST_F(DeviceSpanTests, MicrosecondsSurviveTenHours) {
  const auto profiler = on_stream(with_timeline());
  busy_in(*profiler, "early", 1);
  sleep(3.6e7);
  busy(0.002);
  busy_in(*profiler, "late", 0.005);
  const Profile profile = profiler->profile();
  EXPECT_NEAR(region_at(profile, {"late"}).device->total_ms, 0.005, 1e-9);
  const Timeline::Span late = profile.executors[0].timeline.spans.at(1);
  EXPECT_EQ(late.host_begin_ns - profile.executors[0].timeline.spans[0].host_begin_ns,
            36'000'000'000'000);
  EXPECT_EQ(late.device_end_ns - late.device_begin_ns, 5000);
  EXPECT_GE(late.device_begin_ns, late.host_begin_ns);
  EXPECT_LE(late.device_begin_ns, late.host_begin_ns + 2000);
}

TEST_F(DeviceSpanTests, ABacklogShowsInTheTimeline) {
  const auto profiler = on_stream(with_timeline());
  for (int call = 0; call < 100; ++call) busy_in(*profiler, "step", 30);
  const std::vector<Timeline::Span> spans = profiler->profile().executors[0].timeline.spans;
  for (std::size_t call = 0; call < spans.size(); ++call) {
    EXPECT_NEAR(static_cast<double>(spans[call].device_begin_ns - spans[0].host_begin_ns),
                3e7 * static_cast<double>(call), 100);
  }
}

TEST_F(DeviceSpanTests, ADriftingClockBreaksNeitherOrderNorNesting) {
  for (const double drift : {1e-4, -1e-4}) {
    stream->drift = drift;
    const auto profiler = on_stream(with_timeline());
    profiler->push_region("hour");
    for (int second = 0; second < 3600; ++second) {
      {
        const auto step = profiler->region("step");
        busy_in(*profiler, "kernel", 400);
      }
      sleep(1000);
    }
    profiler->pop_region();
    const std::vector<Timeline::Span> spans = profiler->profile().executors[0].timeline.spans;
    ASSERT_EQ(spans.size(), 7201U);
    for (std::size_t index = 1; index < spans.size(); ++index) {
      const Timeline::Span& parent = spans[index % 2 == 1 ? 0 : index - 1];
      ASSERT_GE(spans[index].device_begin_ns, spans[index].host_begin_ns);
      ASSERT_LE(spans[index].device_begin_ns, spans[index].host_begin_ns + 100'000);
      ASSERT_GE(spans[index].device_begin_ns, parent.device_begin_ns);
      ASSERT_LE(spans[index].device_end_ns, parent.device_end_ns);
    }
  }
}

TEST_F(DeviceSpanTests, TwoStreamsRunSideBySide) {
  const auto other_stream = std::make_shared<FakeStream>();
  Profiler other({"other", "fake", ""}, std::make_unique<FakeClock>(other_stream),
                 Profiler::Environment::ignored);
  other.enable();
  const auto profiler = on_stream();
  const Nanoseconds begin = virtual_time::now();
  {
    const auto region = other.region("long");
    other_stream->launch(from_ms(500));
    busy_in(*profiler, "short", 2);
  }
  EXPECT_TRUE(is_exactly(region_at(profiler->profile(), {"short"}).device->total_ms, 2));
  EXPECT_EQ(virtual_time::now() - begin, from_ms(2));
  EXPECT_TRUE(is_exactly(region_at(other.profile(), {"long"}).device->total_ms, 500));
  EXPECT_EQ(virtual_time::now() - begin, from_ms(500));
}

TEST_F(DeviceSpanTests, OneFailedCallLosesOneSpanAndIsNamed) {
  using Call = FakeStream::Call;
  for (const Call failing : {Call::create, Call::record, Call::elapsed}) {
    SCOPED_TRACE(static_cast<int>(failing));
    const auto profiler = on_stream();
    stream->fail_next(failing);
    for (int call = 0; call < 5; ++call) busy_in(*profiler, "step", 2);
    const Profile profile = profiler->profile();
    EXPECT_EQ(region_at(profile, {"step"}).calls, 5U);
    EXPECT_EQ(region_at(profile, {"step"}).timed_calls, 4U);
    EXPECT_TRUE(is_exactly(region_at(profile, {"step"}).device->total_ms, 10));
    EXPECT_TRUE(contains(warnings_of(profile), FakeStream::failure_reason));
  }
}

TEST_F(DeviceSpanTests, TheTimerThrowsAFaultEveryTime) {
  const auto profiler = on_stream();
  profiler->start_timer();
  busy(3);
  profiler->stop_timer();
  stream->fail_always();
  for (int read = 0; read < 2; ++read)
    EXPECT_TRUE(throws<DeviceError>([&] { profiler->get_time_ms(); }, FakeStream::failure_reason));
}

}  // namespace
}  // namespace laptime::test
