#include <cmath>
#include <thread>

#include "virtual/fixture.hpp"

namespace laptime::test {
namespace {

class VirtualLaneTests : public VirtualTest {
 protected:
  void TearDown() override {
    VirtualTest::TearDown();
    EXPECT_EQ(side->live_events(), 0U);
  }

  Lane halo_of(Profiler& profiler) const {
    return profiler.lane("halo", std::make_unique<FakeClock>(side));
  }

  void busy_on(const Lane& lane, RegionName name, double ms) const {
    const auto region = lane.region(name, Work{100});
    side->launch(from_ms(ms));
  }

  /// A halo exchange beside the interior's work, and then the boundary's.
  void step(Profiler& profiler, const Lane& halo, double halo_ms) const {
    {
      const auto region = profiler.region("step");
      busy_on(halo, "pack", halo_ms);
      busy_in(profiler, "interior", 4);
      profiler.wait_for(halo);
      busy_in(profiler, "boundary", 1);
    }
    stream->synchronize();
  }

  static double device_ms(const Profile& profile, std::initializer_list<RegionName> path) {
    return region_at(profile, path).device.value().total_ms;
  }

  const std::shared_ptr<FakeStream> side = std::make_shared<FakeStream>();
};

TEST_F(VirtualLaneTests, TheWaitIsTheTimeThatWasNotHidden) {
  for (const double halo_ms : {3.0, 7.0}) {
    const auto profiler = on_stream();
    const Lane halo = halo_of(*profiler);
    for (int round = 0; round < 100; ++round) step(*profiler, halo, halo_ms);
    const Profile profile = profiler->profile();
    const double exposed_ms = 100 * std::max(halo_ms - 4, 0.0);
    EXPECT_NEAR(device_ms(profile, {"step", "pack"}), 100 * halo_ms, 1e-6);
    EXPECT_NEAR(device_ms(profile, {"step", "wait for halo"}), exposed_ms, 1e-6);
    EXPECT_NEAR(device_ms(profile, {"step", "boundary"}), 100, 1e-6);
    EXPECT_NEAR(device_ms(profile, {"step"}), 500 + exposed_ms, 1e-6);
    EXPECT_EQ(region_at(profile, {"step", "pack"}).lane, "halo");
    EXPECT_EQ(region_at(profile, {"step", "wait for halo"}).lane, "");
    EXPECT_EQ(region_at(profile, {"step"}).host.total_ms, 0);
    EXPECT_EQ(warnings_of(profile), "");
  }
}

TEST_F(VirtualLaneTests, ALaneIsNoPartOfItsParentsSpan) {
  const auto profiler = on_stream();
  const Lane halo = halo_of(*profiler);
  {
    const auto outer = profiler->region("outer");
    busy(2);
    const auto pack = halo.region("pack");
    side->launch(from_ms(40));
    {
      const ScopedRegion helper("helper");
      side->launch(from_ms(10));
    }
    busy_in(*profiler, "back", 1);
  }
  const Profile profile = profiler->profile();
  EXPECT_NEAR(device_ms(profile, {"outer"}), 3, 1e-9);
  EXPECT_NEAR(region_at(profile, {"outer"}).device->self_ms, 2, 1e-9);
  EXPECT_NEAR(region_at(profile, {"outer", "pack"}).device->self_ms, 40, 1e-9);
  EXPECT_EQ(region_at(profile, {"outer", "pack", "helper"}).lane, "halo");
  EXPECT_NEAR(device_ms(profile, {"outer", "pack", "back"}), 1, 1e-9);
}

TEST_F(VirtualLaneTests, OneNameOnTwoLanesIsTwoRegions) {
  const auto profiler = on_host();
  const Lane halo = halo_of(*profiler);
  for (int round = 0; round < 5; ++round) {
    busy_on(halo, "copy", 2);
    const auto region = profiler->region("copy");
  }
  const std::vector<Region> regions = profiler->profile().executors[0].regions;
  ASSERT_EQ(regions.size(), 2U);
  EXPECT_NEAR(regions[0].device.value().total_ms, 10, 1e-9);
  EXPECT_EQ(regions[1].calls, 5U);
  EXPECT_FALSE(regions[1].device);
}

TEST_F(VirtualLaneTests, StreamsAreOrderedWhetherOrNotTheWaitIsTimed) {
  const auto expect_ordered = [&](Profiler& profiler, const Lane& halo, int rounds) {
    for (int round = 0; round < rounds; ++round) {
      side->launch(from_ms(0.05));
      profiler.wait_for(halo);
      stream->synchronize();
      const Nanoseconds done = virtual_time::now();
      side->synchronize();
      ASSERT_EQ(virtual_time::now(), done);
    }
  };
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  const Lane halo = halo_of(*profiler);
  expect_ordered(*profiler, halo, 5000);
  EXPECT_LT(region_at(profiler->profile(), {"wait for halo"}).timed_calls, 1000U);
  profiler->disable();
  expect_ordered(*profiler, halo, 10);
  EXPECT_EQ(region_at(profiler->profile(), {"wait for halo"}).calls, 5000U);
}

TEST_F(VirtualLaneTests, AWaitThatCannotOrderThrows) {
  struct PlainClock final : DeviceClock {
    ClockStatus create(Event& /*event*/) noexcept override { return {ClockStatus::Code::declined}; }
    void destroy(const Event* /*events*/, std::size_t /*count*/) noexcept override {}
    ClockStatus record(Event& /*event*/, bool /*in_flight*/) noexcept override { return {}; }
    ClockStatus query(Event /*event*/) noexcept override { return {}; }
    ClockStatus wait(Event /*event*/) noexcept override { return {}; }
    ClockStatus elapsed(Event /*start*/, Event /*stop*/, double& /*ms*/) noexcept override {
      return {};
    }
  };
  const auto fails = [&](Profiler& profiler, const Lane& lane, const char* why) {
    return throws<Error>([&] { profiler.wait_for(lane); }, why);
  };
  Profiler plain({"plain", "plain", ""}, std::make_unique<PlainClock>());
  EXPECT_TRUE(fails(plain, halo_of(plain), "cannot make its stream wait"));
  const auto host = on_host();
  EXPECT_TRUE(fails(*host, halo_of(*host), "no stream"));
  const auto profiler = on_stream();
  EXPECT_TRUE(fails(*profiler, halo_of(*host), "another executor"));
  EXPECT_TRUE(fails(*profiler, profiler->lane("plain", std::make_unique<PlainClock>()), "no fake"));
  EXPECT_FALSE(region_at(profiler->profile(), {"wait for plain"}).device);
  const Lane halo = halo_of(*profiler);
  halo.close();
  EXPECT_TRUE(fails(*profiler, halo, "closed"));
}

TEST_F(VirtualLaneTests, ALaneAndItsProfilerMayGoInEitherOrder) {
  auto profiler = on_stream();
  busy_on(halo_of(*profiler), "pack", 2);
  EXPECT_NEAR(device_ms(profiler->profile(), {"pack"}), 2, 1e-9);
  const Lane halo = halo_of(*profiler);
  busy_on(halo, "pack", 3);
  const auto open = halo.region("open");
  profiler.reset();
  EXPECT_EQ(side->live_events(), 0U);
  busy_on(halo, "late", 1);
  halo.close();
  EXPECT_EQ(side->live_events(), 0U);
}

TEST_F(VirtualLaneTests, ClosingALaneReadsItAndLeavesTheOthers) {
  const auto profiler = on_stream();
  const Lane halo = halo_of(*profiler);
  busy_on(halo, "pack", 2);
  busy_in(*profiler, "long", 500);
  const Nanoseconds before = virtual_time::now();
  halo.close();
  EXPECT_EQ(virtual_time::now() - before, from_ms(2));
  EXPECT_EQ(side->live_events(), 0U);
  busy_on(halo, "later", 1);
  const Profile profile = profiler->profile();
  EXPECT_NEAR(device_ms(profile, {"pack"}), 2, 1e-9);
  EXPECT_NEAR(device_ms(profile, {"long"}), 500, 1e-9);
  EXPECT_FALSE(region_at(profile, {"later"}).device);
}

TEST_F(VirtualLaneTests, TheBoundHoldsForAClosedLaneThatWasBehindTheHost) {
  side->costs = {4000, 2500, 500};
  for (int phase = 0; phase < 100; phase += 10) {
    const auto profiler = on_stream(with_budget(0.01));
    const Lane halo = halo_of(*profiler);
    for (int call = 0; call < 300; ++call) busy_on(halo, "pack", call % 100 == phase ? 0.5 : 0.02);
    halo.close();
    const Times times = region_at(profiler->profile(), {"pack"}).device.value();
    EXPECT_NEAR(times.total_ms, 7.44, times.error_ms) << phase;
  }
}

TEST_F(VirtualLaneTests, StreamsUnderOneNameAreNotSqueezedIntoTheTimeOfOne) {
  const auto profiler = on_stream(with_budget(0.01));
  const auto third = std::make_shared<FakeStream>();
  side->costs = third->costs = {4000, 2500, 500};
  const Lane left = halo_of(*profiler);
  const Lane right = profiler->lane("halo", std::make_unique<FakeClock>(third));
  for (int call = 0; call < 10'000; ++call) {
    busy_on(left, "left", 0.02);
    const auto region = right.region("right");
    third->launch(from_ms(0.02));
  }
  const Profile profile = profiler->profile();
  EXPECT_NEAR(device_ms(profile, {"left"}), 200, 20);
  EXPECT_NEAR(device_ms(profile, {"right"}), 200, 20);
}

TEST_F(VirtualLaneTests, ABudgetWaitsForNoLaterWorkOnceATimedRegionHasEnded) {
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  {
    const auto loop = profiler->region("loop");
    for (int call = 0; call < 2000; ++call) busy_in(*profiler, "step", 0.005);
  }
  busy(5000);
  const Nanoseconds before = virtual_time::now();
  EXPECT_TRUE(std::isfinite(region_at(profiler->profile(), {"loop", "step"}).device->error_ms));
  EXPECT_LT(virtual_time::now() - before, from_ms(100));
}

TEST_F(VirtualLaneTests, LanesThatComeAndGoKeepFewEvents) {
  const auto profiler = on_stream();
  for (int round = 0; round < 2000; ++round) step(*profiler, halo_of(*profiler), 3);
  EXPECT_LE(side->live_events(), 4U);
  EXPECT_NEAR(device_ms(profiler->profile(), {"step", "pack"}), 6000, 1e-6);
}

TEST_F(VirtualLaneTests, BadLanesAreRefused) {
  const auto profiler = on_host();
  const auto add = [&](const std::string& name) {
    profiler->lane(name, std::make_unique<FakeClock>(side));
  };
  EXPECT_TRUE(throws<InputError>([&] { profiler->lane("halo", nullptr); }, "clock"));
  EXPECT_TRUE(throws<InputError>([&] { add(""); }, "name"));
  for (std::size_t lane = 0; lane < limits::lanes; ++lane) add(std::to_string(lane));
  add("0");
  EXPECT_TRUE(throws<InputError>([&] { add("one more"); }, "255 lane names"));
}

TEST_F(VirtualLaneTests, AResetAndACaptureAreTheLanesOwn) {
  const auto profiler = on_stream();
  const Lane halo = halo_of(*profiler);
  halo.push_region("open");
  side->launch(from_ms(5));
  profiler->reset();
  side->launch(from_ms(2));
  halo.pop_region();
  side->set_capturing(true);
  busy_on(halo, "captured", 1);
  busy_in(*profiler, "timed", 1);
  side->set_capturing(false);
  const Profile profile = profiler->profile();
  EXPECT_NEAR(device_ms(profile, {"open"}), 2, 1e-9);
  EXPECT_EQ(region_at(profile, {"captured"}).captured_calls, 1U);
  EXPECT_NEAR(device_ms(profile, {"timed"}), 1, 1e-9);
}

TEST_F(VirtualLaneTests, TheTimelineShowsLanesSideBySide) {
  ProfilingOptions options;
  options.timeline = true;
  const auto profiler = on_stream(options);
  const Lane halo = halo_of(*profiler);
  for (int round = 0; round < 100; ++round) step(*profiler, halo, 7);
  const Timeline timeline = profiler->profile().executors[0].timeline;
  EXPECT_EQ(timeline.lanes, std::vector<std::string>{"halo"});
  ASSERT_EQ(timeline.spans.size(), 500U);
  for (std::size_t first = 0; first < 500; first += 5) {
    const Timeline::Span& pack = timeline.spans[first + 1];
    const Timeline::Span& interior = timeline.spans[first + 2];
    ASSERT_EQ(pack.lane, 1U);
    ASSERT_EQ(interior.lane, 0U);
    EXPECT_EQ(pack.device_end_ns - pack.device_begin_ns, from_ms(7));
    EXPECT_EQ(interior.device_end_ns - interior.device_begin_ns, from_ms(4));
  }
  EXPECT_EQ(timeline.spans[1].device_begin_ns, timeline.spans[2].device_begin_ns);
}

TEST_F(VirtualLaneTests, ThreadsMakeAndCloseLanesWhileAnotherReads) {
  const auto profiler = on_stream();
  std::atomic<bool> done{false};
  std::thread worker([&] {
    for (int round = 0; round < 300; ++round) {
      const Lane halo = halo_of(*profiler);
      busy_on(halo, "pack", 0.01);
      if (round % 3 == 0) halo.close();
    }
    done = true;
  });
  while (!done) profiler->profile();
  worker.join();
  EXPECT_EQ(region_at(profiler->profile(), {"pack"}).timed_calls, 300U);
}

}  // namespace
}  // namespace laptime::test
