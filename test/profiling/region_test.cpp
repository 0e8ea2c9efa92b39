#include <atomic>
#include <thread>

#include "support/fixture.hpp"

namespace laptime::test {
namespace {

using RegionTests = BackendTest;

static_assert(!std::is_default_constructible_v<ScopedRegion>);
static_assert(!std::is_copy_constructible_v<ScopedRegion> &&
              !std::is_copy_assignable_v<ScopedRegion>);
static_assert(!std::is_move_constructible_v<ScopedRegion> &&
              !std::is_move_assignable_v<ScopedRegion>);

TEST_P(RegionTests, SelfTimesAddUpToTheRoot) {
  const auto executor = create_profiled();
  {
    const auto outer = executor->region("outer");
    busy(*executor, 2);
    const auto middle = executor->region("middle");
    busy(*executor, 3);
    busy_in(*executor, "inner", 5);
  }
  const Profile profile = executor->profile();
  const Times outer = work_times(region_at(profile, {"outer"}));
  const Times middle = work_times(region_at(profile, {"outer", "middle"}));
  const Times inner = work_times(region_at(profile, {"outer", "middle", "inner"}));
  EXPECT_TRUE(took(outer.total_ms, 10));
  EXPECT_TRUE(took(outer.self_ms, 2));
  EXPECT_TRUE(took(middle.self_ms, 3));
  EXPECT_NEAR(outer.self_ms + middle.self_ms + inner.self_ms, outer.total_ms, 1e-9);
  EXPECT_EQ(region_at(profile, {"outer"}).device.has_value(), is_asynchronous());
  EXPECT_TRUE(contains(printed(profile), is_asynchronous() ? "of device time in all outermost"
                                                           : "of host time in all outermost"));
  EXPECT_EQ(warnings_of(profile), "");
}

TEST_P(RegionTests, RecursionNestsInsteadOfCountingTwice) {
  const auto executor = create_profiled();
  for (int depth = 0; depth < 3; ++depth) executor->push_region("recurse");
  busy(*executor, 10);
  for (int depth = 0; depth < 3; ++depth) executor->pop_region();
  const Profile profile = executor->profile();
  EXPECT_TRUE(took(work_times(region_at(profile, {"recurse"})).total_ms, 10));
  EXPECT_TRUE(took(work_times(region_at(profile, {"recurse"})).self_ms, 0));
  EXPECT_TRUE(took(work_times(region_at(profile, {"recurse", "recurse", "recurse"})).self_ms, 10));
}

TEST_P(RegionTests, ASlowFirstCallStandsApart) {
  const auto executor = create_profiled();
  for (int call = 0; call < 100; ++call) busy_in(*executor, "step", call == 0 ? 200 : 1);
  const Times times = work_times(region_at(executor->profile(), {"step"}));
  EXPECT_TRUE(took(times.first_ms, 200));
  EXPECT_TRUE(took(times.min_ms, 1));
  EXPECT_GE(times.max_ms, times.first_ms);
  EXPECT_GE(times.median_ms, times.min_ms);
  // To raise the median, a delay has to be spread over half the calls.
  EXPECT_LT(times.median_ms, 1.03 * (1 + delay_ms() / 50));
}

TEST_P(RegionTests, NamesAreComparedByContent) {
  const auto executor = create_profiled();
  std::string reused;
  // Each length takes its own path through the comparison.
  for (int round = 0; round < 3; ++round) {
    for (std::size_t length = 1; length <= 20; ++length) {
      for (std::size_t changed = 0; changed < length; ++changed) {
        reused.assign(length, 'a')[changed] = 'b';
        const auto region = executor->region(reused);
      }
    }
  }
  const Profile profile = executor->profile();
  ASSERT_EQ(profile.executors[0].regions.size(), 210U);
  for (const Region& region : profile.executors[0].regions)
    EXPECT_EQ(region.calls, 3U) << region.name;
  EXPECT_EQ(profile.find({"absent"}), nullptr);
}

TEST_P(RegionTests, WorkIncludesTheChildrens) {
  const auto executor = create_profiled();
  for (int call = 0; call < 3; ++call) {
    const auto outer = executor->region("outer", Work{std::size_t{100}, 2.5F});
    const auto inner = executor->region("inner", Work{10L, -1});
  }
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"outer"}).bytes, 330);
  EXPECT_EQ(region_at(profile, {"outer"}).flops, 7.5);
  EXPECT_EQ(region_at(profile, {"outer", "inner"}).bytes, 30);
}

TEST_P(RegionTests, ARegionFromANameJoinsTheInnermostExecutorRegion) {
  const auto first = create_profiled();
  const auto second = create_profiled();
  { const ScopedRegion alone{"alone"}; }
  {
    const auto outer = first->region("outer");
    {
      const auto other = second->region("other");
      const ScopedRegion helper{"in second"};
    }
    const ScopedRegion helper{"helper"};
    const ScopedRegion nested{std::string("nested")};
    busy(*first, 2);
  }
  EXPECT_TRUE(
      took(work_times(region_at(first->profile(), {"outer", "helper", "nested"})).total_ms, 2));
  EXPECT_EQ(region_at(second->profile(), {"other", "in second"}).calls, 1U);
  EXPECT_EQ(first->profile().executors[0].regions.size(), 1U);
}

TEST_P(RegionTests, AStrayPopIsNamedAndIgnored) {
  const auto executor = create_profiled();
  {
    const auto outer = executor->region("outer");
    executor->pop_region();
    busy_in(*executor, "inner", 1);
  }
  executor->pop_region();
  busy_in(*executor, "later", 1);
  const Profile profile = executor->profile();
  EXPECT_TRUE(contains(
      warnings_of(profile),
      "2 pop_region call(s) had no matching push and were ignored, first inside \"outer\""));
  EXPECT_EQ(region_at(profile, {"outer", "inner"}).calls, 1U);
  EXPECT_EQ(region_at(profile, {"later"}).calls, 1U);
}

TEST_P(RegionTests, AMissingPopEndsWithItsScopeOrThread) {
  const auto executor = create_profiled();
  {
    const auto outer = executor->region("outer");
    executor->push_region("forgotten");
  }
  std::thread([&] { executor->push_region("left behind"); }).join();
  busy_in(*executor, "later", 1);
  const Profile profile = executor->profile();
  EXPECT_TRUE(
      contains(warnings_of(profile), "2 region(s), first \"forgotten\", were never popped"));
  EXPECT_EQ(region_at(profile, {"left behind"}).open_calls, 0U);
  EXPECT_EQ(region_at(profile, {"later"}).calls, 1U);
}

TEST_P(RegionTests, AnExceptionIsNoImbalance) {
  const auto executor = create_profiled();
  const auto fail = [&] {
    const auto first = executor->region("1");
    const auto second = executor->region("2");
    const ScopedRegion third{"3"};
    throw std::runtime_error("failed");
  };
  EXPECT_THROW(fail(), std::runtime_error);
  busy_in(*executor, "later", 1);
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"1", "2", "3"}).timed_calls, 1U);
  EXPECT_EQ(region_at(profile, {"later"}).calls, 1U);
  EXPECT_EQ(warnings_of(profile), "");
}

TEST_P(RegionTests, PushesAndPopsStayPairedAcrossEnableAndDisable) {
  const auto executor = create();
  executor->push_region("before");
  executor->enable_profiling();
  executor->push_region("on");
  executor->disable_profiling();
  executor->push_region("off");
  executor->enable_profiling();
  executor->pop_region();
  busy_in(*executor, "inside", 1);
  executor->disable_profiling();
  executor->pop_region();
  executor->enable_profiling();
  executor->pop_region();
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"on"}).calls, 1U);
  EXPECT_EQ(region_at(profile, {"on"}).children.size(), 1U);
  EXPECT_EQ(region_at(profile, {"on", "inside"}).calls, 1U);
  EXPECT_EQ(warnings_of(profile), "");
}

TEST_P(RegionTests, GuardsMayEndOutOfOrderOrOnAnotherThread) {
  const auto executor = create_profiled();
  std::unique_ptr<ScopedRegion> outer(new ScopedRegion(executor->region("outer")));
  std::unique_ptr<ScopedRegion> inner(new ScopedRegion(executor->region("inner")));
  std::thread([&] { outer.reset(); }).join();
  {
    const auto later = executor->region("later");
    inner.reset();
    busy_in(*executor, "child", 1);
  }
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"outer", "inner"}).calls, 1U);
  EXPECT_EQ(region_at(profile, {"later", "child"}).calls, 1U);
}

TEST_P(RegionTests, SnapshotsAndResetsWithARegionOpen) {
  const auto executor = create_profiled();
  executor->push_region("open");
  busy_in(*executor, "before", 4);
  const Profile early = executor->profile();
  EXPECT_EQ(region_at(early, {"open"}).open_calls, 1U);
  EXPECT_EQ(region_at(early, {"open"}).calls, 0U);
  EXPECT_TRUE(took(region_at(early, {"open"}).host.total_ms, 4));
  EXPECT_TRUE(contains(printed(early), "open [open]"));

  executor->reset_profile();
  busy_in(*executor, "after", 2);
  executor->pop_region();
  const Profile late = executor->profile();
  EXPECT_EQ(late.find({"open", "before"}), nullptr);
  EXPECT_TRUE(took(work_times(region_at(late, {"open"})).total_ms, 2));
  EXPECT_TRUE(contains(warnings_of(late), "open at the reset"));

  executor->reset_profile();
  busy_in(*executor, "again", 1);
  EXPECT_EQ(executor->profile().executors[0].regions.size(), 1U);
  EXPECT_EQ(warnings_of(executor->profile()), "");
  EXPECT_EQ(region_at(early, {"open", "before"}).calls, 1U);
}

TEST_P(RegionTests, TheExecutorMayGoWithRegionsPendingOrOpen) {
  auto executor = create_profiled();
  const std::weak_ptr<Executor> watcher = executor;
  busy_in(*executor, "read", 1);
  const Profile profile = executor->profile();
  busy_in(*executor, "pending", 1);
  const auto open = executor->region("open");
  executor.reset();
  const ScopedRegion after{"after"};
  EXPECT_TRUE(watcher.expired());
  EXPECT_TRUE(took(work_times(region_at(profile, {"read"})).total_ms, 1));
}

TEST_P(RegionTests, ThreadsNestOnTheirOwnWhileAnotherTakesSnapshots) {
  ProfilingOptions options;
  options.timeline = true;
  options.timeline_limit = 2000;
  const auto executor = create_profiled(options);
  constexpr std::uint64_t workers = 8;
  constexpr std::uint64_t rounds = 500;
  std::atomic<std::uint64_t> started{0};
  std::atomic<std::uint64_t> finished{0};
  std::vector<std::thread> threads;
  for (std::uint64_t worker = 0; worker < workers; ++worker) {
    threads.emplace_back([&, worker] {
      {
        const auto outer = executor->region("outer");
        for (++started; started < workers;) std::this_thread::yield();
        sleep(0.01);  // Simulated time stands still otherwise, and nothing would overlap.
        for (std::uint64_t round = 0; round < rounds; ++round) {
          const auto own = executor->region("worker " + std::to_string(worker), Work{8});
          busy_in(*executor, "inner", GetParam().is_simulated ? 0.001 : 0);
        }
      }
      ++finished;
    });
  }
  while (finished < workers) {
    const Profile snapshot = executor->profile();
    EXPECT_LE(snapshot.executors[0].regions.size(), 1U);
  }
  for (std::thread& thread : threads) thread.join();

  const Profile profile = executor->profile();
  const Region outer = region_at(profile, {"outer"});
  EXPECT_EQ(outer.calls, workers);
  EXPECT_EQ(outer.threads, workers);
  ASSERT_EQ(outer.children.size(), workers);
  for (const Region& own : outer.children) {
    EXPECT_EQ(own.threads, 1U);
    ASSERT_EQ(own.children.size(), 1U);
    EXPECT_EQ(own.children[0].timed_calls, rounds);
  }
  EXPECT_EQ(profile.executors[0].shared_stream, is_asynchronous());
  EXPECT_EQ(printed(profile).find("GB/s") == std::string::npos, is_asynchronous());
}

TEST_P(RegionTests, AThreadLosesNoCallWhileAnotherReadsAndReconfigures) {
  const auto executor = create_profiled();
  std::atomic<std::uint64_t> calls{0};
  std::atomic<bool> stop{false};
  std::thread worker([&] {
    for (; !stop; ++calls) {
      // Or each snapshot would wait for a full queue of events, on a device slower than the host.
      if (calls % 256 == 0) executor->synchronize();
      const auto region = executor->region("step", Work{8});
    }
  });
  for (int round = 0; round < 100; ++round) {
    for (const std::uint64_t seen = calls; calls < seen + 10;) std::this_thread::yield();
    ProfilingOptions options;
    options.overhead_budget = round % 3 == 0 ? 0.01 : 0;
    executor->enable_profiling(options);
    const Region step = region_at(executor->profile(), {"step"});
    EXPECT_EQ(step.bytes, 8 * static_cast<double>(step.calls));
  }
  stop = true;
  worker.join();
  EXPECT_EQ(region_at(executor->profile(), {"step"}).calls, calls);
}

TEST_P(RegionTests, ThreadsThatFollowOneAnotherAreCountedAndShareNothing) {
  ProfilingOptions options;
  options.timeline = true;
  const auto executor = create_profiled(options);
  for (int thread = 0; thread < 50; ++thread)
    std::thread([&] { busy_in(*executor, "task", 0.01); }).join();
  const Profile profile = executor->profile();
  EXPECT_EQ(region_at(profile, {"task"}).threads, 50U);
  EXPECT_EQ(region_at(profile, {"task"}).timed_calls, 50U);
  EXPECT_EQ(profile.executors[0].timeline.spans.back().thread, 0U);
  EXPECT_EQ(warnings_of(profile), "");
}

TEST_P(RegionTests, TheTimelineKeepsSpansAndMarks) {
  ProfilingOptions options;
  options.timeline = true;
  const auto executor = create_profiled(options);
  mark("outside");
  {
    const auto outer = executor->region("outer");
    mark("inside");
    busy_in(*executor, "inner", 3);
  }
  const Timeline timeline = executor->profile().executors[0].timeline;
  ASSERT_EQ(timeline.spans.size(), 2U);
  ASSERT_EQ(timeline.marks.size(), 2U);
  EXPECT_EQ(timeline.names[timeline.marks[1].name], "inside");
  const Timeline::Span& inner = timeline.spans[1];
  EXPECT_EQ(timeline.names[inner.name], "inner");
  EXPECT_LE(timeline.marks[1].time_ns, inner.host_begin_ns);
  const std::int64_t ns = is_asynchronous() ? inner.device_end_ns - inner.device_begin_ns
                                            : inner.host_end_ns - inner.host_begin_ns;
  EXPECT_TRUE(took(1e-6 * static_cast<double>(ns), 3));
}

LAPTIME_INSTANTIATE(RegionTests, backends());

}  // namespace
}  // namespace laptime::test
