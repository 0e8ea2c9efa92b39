// Work that is known only afterwards, counters, spans, and calls that name no profiler.

#include <cmath>
#include <random>
#include <thread>

#include "runtime/process_profiler.hpp"
#include "runtime/unowned_regions.hpp"
#include "virtual/fixture.hpp"

namespace laptime::test {
namespace {

using WorkTests = VirtualTest;
using Counters = std::map<std::string, double>;

TEST_F(WorkTests, WorkAndCountsGoToTheInnermostRegionAndAreSummedUpwards) {
  for (const auto& profiler : {on_host(), on_stream(), on_stream(with_budget(0.01))}) {
    for (int step = 0; step < 1000; ++step) {
      const auto outer = profiler->region("outer", Work{1});
      {
        const auto inner = profiler->region("inner");
        profiler->add_work({8, 2});
        add_work({0, 1});
        profiler->count("messages", 6);
        count("cells", 0.5);
      }
      profiler->count(std::string("messages"));
    }
    const Profile profile = profiler->profile();
    EXPECT_EQ(region_at(profile, {"outer"}).bytes, 9000);
    EXPECT_EQ(region_at(profile, {"outer", "inner"}).flops, 3000);
    EXPECT_EQ(region_at(profile, {"outer"}).counters,
              (Counters{{"cells", 500}, {"messages", 7000}}));
    EXPECT_EQ(region_at(profile, {"outer", "inner"}).counters,
              (Counters{{"cells", 500}, {"messages", 6000}}));
  }
}

TEST_F(WorkTests, KnownCountersAndWorkAllocateNothing) {
  const auto profiler = on_host();
  const auto step = [&] {
    const auto region = profiler->region("step");
    profiler->count("a name that is too long for a small string", 2);
    add_work({8});
  };
  step(), step();
  EXPECT_EQ(allocations_during(step), 0U);
}

TEST_F(WorkTests, BadCountsAndCountsWithoutARegionAreHarmless) {
  const auto profiler = on_stream();
  profiler->add_work({8});
  profiler->count("lost");
  {
    const auto region = profiler->region("step");
    for (const double amount : {-1.0, std::nan(""), HUGE_VAL, 2.0}) count("0", amount);
    for (std::size_t name = 1; name <= limits::counters_per_thread; ++name)
      count(std::to_string(name));
    stream->set_capturing(true);
    const auto captured = profiler->region("captured");
    add_work({8});
    count("0");
    stream->set_capturing(false);
  }
  const Profile profile = profiler->profile();
  EXPECT_EQ(region_at(profile, {"step"}).counters.at("0"), 2);
  EXPECT_EQ(region_at(profile, {"step"}).counters.size(), limits::counters_per_thread);
  EXPECT_EQ(region_at(profile, {"step"}).bytes, 0);
  EXPECT_TRUE(
      contains(warnings_of(profile), "2 add_work or count call(s) were outside any region"));
  EXPECT_TRUE(contains(warnings_of(profile), "limit of 64 names"));
}

TEST_F(WorkTests, SpansInterleaveAndEndOnAnyThread) {
  const auto profiler = on_stream();
  Span first = profiler->span("task", Work{100});
  sleep(1);
  Span second = profiler->span("task");
  sleep(2);
  first.end();
  first.end();
  sleep(48);
  const Region open = profiler->profile().executors[0].spans.at(0);
  EXPECT_EQ(open.open_calls, 1U);
  EXPECT_NEAR(open.open_ms, 50, 1e-9);
  std::thread([moved = std::move(second)] {}).join();
  const ExecutorProfile executor = profiler->profile().executors[0];
  const Region& task = executor.spans.at(0);
  EXPECT_EQ(task.calls, 2U);
  EXPECT_NEAR(task.host.total_ms, 53, 1e-9);
  EXPECT_NEAR(task.host.max_ms, 50, 1e-9);
  EXPECT_EQ(task.bytes, 100);
  EXPECT_TRUE(executor.regions.empty());
  EXPECT_EQ(stream->calls(FakeStream::Call::record), 0U);
}

TEST_F(WorkTests, ASpanSurvivesAResetASwitchAndItsProfiler) {
  auto profiler = on_host();
  Span span = profiler->span("long");
  Span twin = profiler->span("long");
  sleep(5);
  profiler->reset();
  profiler->disable();
  sleep(2);
  span = profiler->span("off");
  const std::vector<Region> spans = profiler->profile().executors[0].spans;
  ASSERT_EQ(spans.size(), 1U);
  EXPECT_EQ(spans[0].calls, 1U);
  EXPECT_NEAR(spans[0].host.max_ms, 2, 1e-9);
  profiler.reset();
  twin.end();
}

TEST_F(WorkTests, ThreadsShareSpansWhileAnotherReads) {
  const auto profiler = on_host();
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int task = 0; task < 1000; ++task) const Span span = profiler->span("task");
    });
  }
  for (int read = 0; read < 20; ++read) profiler->profile();
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(profiler->profile().executors[0].spans.at(0).calls, 4000U);
}

TEST_F(WorkTests, AGuardThatOutlivesItsNeighbourPointsToSpans) {
  const auto profiler = on_host();
  std::unique_ptr<ScopedRegion> first(new ScopedRegion(profiler->region("first")));
  const auto second = profiler->region("second");
  first.reset();
  const std::string warnings = warnings_of(profiler->profile());
  EXPECT_TRUE(contains(warnings, "first \"second\", outlived the region around them"));
  EXPECT_TRUE(contains(warnings, "span()"));
  EXPECT_FALSE(contains(warnings, "popped"));
}

/// Profilers' pushes and pops interleave at random, and not only in nested order.
TEST_F(WorkTests, CallsThatNameNoProfilerAlwaysFindTheInnermostRegion) {
  Profiler& process = detail::process_profiler::instance();
  const std::array owned{on_host(), on_host(), on_host()};
  const std::array profilers{&process, owned[0].get(), owned[1].get(), owned[2].get()};
  std::array<double, profilers.size()> expected{};
  std::vector<std::size_t> open;  // Their profilers, in order of opening.
  std::mt19937 random(1);
  process.enable();
  for (int step = 0; step < 50'000; ++step) {
    const std::size_t innermost = open.empty() ? 0 : open.back();
    const std::size_t chosen = 1 + random() % owned.size();
    const auto last_of_chosen = std::find(open.rbegin(), open.rend(), chosen);
    const auto choice = random() % 8;
    if (choice == 0 && open.size() < 5) {
      profilers[chosen]->push_region("named");
      open.push_back(chosen);
    } else if (choice == 1 && open.size() < 5) {
      detail::push_unowned("pushed");
      open.push_back(innermost);
    } else if (choice == 2 && last_of_chosen != open.rend()) {
      profilers[chosen]->pop_region();
      open.erase(std::next(last_of_chosen).base());
    } else if (choice <= 4 && !open.empty()) {
      detail::pop_unowned();
      open.pop_back();
    } else {
      const ScopedRegion region("scoped");
      add_work({1});
      ++expected[innermost];
    }
  }
  for (; !open.empty(); open.pop_back()) detail::pop_unowned();
  process.disable();
  { const ScopedRegion region("while off"); }
  for (std::size_t index = 0; index < profilers.size(); ++index) {
    const Profile profile = profilers[index]->profile();
    double bytes = 0;
    for (const Region& region : profile.executors[0].regions) bytes += region.bytes;
    EXPECT_EQ(bytes, expected[index]) << index;
    EXPECT_EQ(warnings_of(profile), "");
    EXPECT_EQ(profile.find({"while off"}), nullptr);
  }
  process.reset();
}

TEST_F(WorkTests, PushesThatNameNoProfilerReachTheListenersAndStayPaired) {
  static int depth = 0;
  detail::push_unowned("before anyone listens");
  set_push_region_callback([](const char*) { ++depth; });
  set_pop_region_callback([] { --depth; });
  detail::push_unowned("heard");
  EXPECT_EQ(depth, 1);
  set_push_region_callback(nullptr);
  set_pop_region_callback(nullptr);
  detail::pop_unowned();
  EXPECT_EQ(depth, 0);
  detail::pop_unowned();
  EXPECT_EQ(detail::thread_state.unrecorded_pushes, 0U);
}

}  // namespace
}  // namespace laptime::test
