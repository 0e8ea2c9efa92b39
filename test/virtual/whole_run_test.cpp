// What a profile says beyond its regions' totals: histories, the timer, and the latest spans.

#include <thread>

#include "virtual/fixture.hpp"

namespace laptime::test {
namespace {

using WholeRunTests = VirtualTest;

History::Interval sum_of(const History& history) {
  History::Interval sum{0, 0, 0};
  for (const History::Interval& interval : history.intervals) {
    sum.calls += interval.calls;
    sum.host_ms += interval.host_ms;
    *sum.device_ms += interval.device_ms.value_or(0);
  }
  return sum;
}

TEST_F(WholeRunTests, AHistoryShowsWhenStepsGotSlower) {
  const auto profiler = on_host();
  for (int step = 0; step < 10'000; ++step) {
    const auto region = profiler->region("step");
    sleep(step < 5000 ? 1.1 : 3.1);
  }
  const Profile profile = profiler->profile();
  const History history = region_at(profile, {"step"}).history;
  EXPECT_EQ(history.interval_ms, 512);
  EXPECT_EQ(sum_of(history).calls, 10'000U);
  EXPECT_NEAR(sum_of(history).host_ms, 21'000, 1e-6);
  const auto per_call = [&](std::size_t index) {
    return history.intervals.at(index).host_ms /
           static_cast<double>(history.intervals[index].calls);
  };
  EXPECT_NEAR(per_call(9), 1.1, 1e-9);
  EXPECT_NEAR(per_call(12), 3.1, 1e-9);
  EXPECT_TRUE(contains(squeezed(printed(profile)), "Slower over time"));
  EXPECT_EQ(printed(Profile::from_json(profile.to_json())), printed(profile));
}

TEST_F(WholeRunTests, DeviceTimesFallInTheIntervalsOfTheirCalls) {
  const auto profiler = on_stream();
  for (int step = 0; step < 2000; ++step) {
    busy_in(*profiler, "launch", step < 1000 ? 0.25 : 0.75);
    sleep(1);
  }
  const History history = region_at(profiler->profile(), {"launch"}).history;
  EXPECT_NEAR(*sum_of(history).device_ms, 1000, 1e-6);
  const History::Interval early = history.intervals.at(1);
  const History::Interval late = history.intervals.at(history.intervals.size() - 2);
  EXPECT_NEAR(early.device_ms.value(), 0.25 * static_cast<double>(early.calls), 1e-6);
  EXPECT_NEAR(late.device_ms.value(), 0.75 * static_cast<double>(late.calls), 1e-6);
}

TEST_F(WholeRunTests, AHistoryOfWeeksTakesNoMoreMemoryThanOneOfASecond) {
  const auto profiler = on_host();
  const auto run = [&](double pause_ms) {
    for (int step = 0; step < 1000; ++step) {
      { const auto region = profiler->region("step"); }
      sleep(pause_ms);
    }
  };
  run(1);
  EXPECT_EQ(allocations_during([&] { run(1e3), run(1e5), run(2e6); }), 0U);
  const History history = region_at(profiler->profile(), {"step"}).history;
  EXPECT_EQ(sum_of(history).calls, 4000U);
  EXPECT_GT(history.intervals.size(), History::most_intervals / 2);
  EXPECT_LE(history.intervals.size(), History::most_intervals);
}

TEST_F(WholeRunTests, AHistoryCountsTheCallsThatABudgetSkips) {
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  for (int step = 0; step < 50'000; ++step) {
    const auto region = profiler->region("step");
    sleep(0.02);
  }
  const Region step = region_at(profiler->profile(), {"step"});
  ASSERT_LT(step.timed_calls, 5000U);
  EXPECT_EQ(sum_of(step.history).calls, 50'000U);
  EXPECT_NEAR(sum_of(step.history).host_ms, 1000, 1);
}

TEST_F(WholeRunTests, TheTimersSpansCountOnceEachAtNoExtraVendorCall) {
  const auto profiler = on_stream();
  const auto time = [&](double ms) {
    profiler->start_timer();
    busy(ms);
    profiler->stop_timer();
  };
  time(2);
  profiler->get_time_ms();
  profiler->get_time_ms();
  time(100);  // Never read.
  time(3);
  stream->synchronize();
  profiler->try_get_time_ms();
  time(50);
  const TimerSpans timer = profiler->profile().executors[0].timer.value();
  EXPECT_EQ(timer.calls, 2U);
  EXPECT_NEAR(timer.total_ms, 5, 1e-9);
  EXPECT_NEAR(timer.max_ms, 3, 1e-9);
  EXPECT_EQ(stream->calls(FakeStream::Call::elapsed), 2U);
  profiler->reset();
  EXPECT_FALSE(profiler->profile().executors[0].timer);
}

TEST_F(WholeRunTests, PeekingAsksNothingOfTheDevice) {
  const auto profiler = on_stream();
  const auto outer = profiler->region("outer");
  busy_in(*profiler, "launch", 5);
  profiler->add_work({8});
  sleep(2);
  const Profile profile = profiler->peek();
  EXPECT_EQ(region_at(profile, {"outer"}).bytes, 8);
  EXPECT_EQ(stream->calls(FakeStream::Call::query) + stream->calls(FakeStream::Call::wait), 0U);
  EXPECT_NEAR(region_at(profile, {"outer"}).open_ms, 2, 1e-9);
  EXPECT_EQ(region_at(profile, {"outer", "launch"}).calls, 1U);
  EXPECT_NEAR(region_at(profiler->profile(), {"outer", "launch"}).device->total_ms, 5, 1e-9);
}

TEST_F(WholeRunTests, AFullTimelineCanKeepItsNewestEntries) {
  ProfilingOptions options;
  options.timeline = options.timeline_keeps_newest = true;
  options.timeline_limit = 100;
  for (const auto& profiler : {on_host(options), on_stream(options)}) {
    const auto run = [&] {
      for (int step = 0; step < 5000; ++step) {
        const auto region = profiler->region(step == 4999 ? "last" : "step");
        busy(0.5);
        sleep(1);
      }
    };
    const auto all = profiler->region("all");
    run();
    EXPECT_LE(allocations_during(run), 2U);
    mark("end");
    const Profile profile = profiler->profile();
    const Timeline& timeline = profile.executors[0].timeline;
    ASSERT_EQ(timeline.spans.size(), 99U);
    EXPECT_EQ(timeline.marks.size(), 1U);
    EXPECT_EQ(timeline.names[timeline.spans.back().name], "last");
    EXPECT_EQ(timeline.spans.back().host_end_ns - timeline.spans[0].host_begin_ns, from_ms(99));
    for (const Timeline::Span& span : timeline.spans) {
      if (!*profile.executors[0].asynchronous) break;
      EXPECT_EQ(span.device_end_ns - span.device_begin_ns, from_ms(1));
    }
    EXPECT_TRUE(contains(warnings_of(profile), "9902 earlier entries were dropped"));
  }
}

TEST_F(WholeRunTests, ThreadsThatTakeTurnsOnAStreamDoNotShareIt) {
  const auto profiler = on_stream();
  const auto turn = [&] {
    const auto region = profiler->region("turn", Work{1e6});
    busy(1);
    sleep(1);
  };
  turn();
  std::thread(turn).join();
  turn();
  EXPECT_EQ(warnings_of(profiler->profile()), "");
  {
    const auto outer = profiler->region("outer");
    std::thread(turn).join();
  }
  EXPECT_TRUE(contains(warnings_of(profiler->profile()), "share the stream"));
}

TEST_F(WholeRunTests, HostTimesOfAnyClockGiveNoRates) {
  ProfilingOptions options;
  options.device_time = false;
  const auto profiler = on_stream(options);
  {
    const auto region = profiler->region("launch", Work{1e9});
    busy(2000);
    sleep(0.002);
  }
  EXPECT_FALSE(contains(printed(profiler->profile()), "GB/s"));
}

TEST_F(WholeRunTests, NamesThatComeAndGoBetweenResetsTakeBoundedMemory) {
  const auto profiler = on_host();
  const auto all = profiler->region("all");
  int next_name = 0;
  const auto run = [&] {
    const std::size_t before = allocated_bytes();
    for (int round = 0; round < 10; ++round) {
      profiler->reset();
      for (int name = 0; name < 100; ++name) {
        const auto outer = profiler->region(std::to_string(next_name++));
        const auto inner = profiler->region("inner");
      }
    }
    return allocated_bytes() - before;
  };
  run();
  EXPECT_LT(run(), 2000U * 100);  // Only the look-up table's entries, which a reset frees.
  const Region region = region_at(profiler->profile(), {"all"});
  ASSERT_EQ(region.children.size(), 100U);
  EXPECT_EQ(region.children[0].name, "1900");
  ASSERT_EQ(region.children[0].children.size(), 1U);
  EXPECT_EQ(region.children[0].children[0].calls, 1U);
}

}  // namespace
}  // namespace laptime::test
