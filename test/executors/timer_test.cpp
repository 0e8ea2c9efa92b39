#include <atomic>
#include <thread>

#include "support/fixture.hpp"

namespace laptime::test {
namespace {

using ProfilingTests = BackendTest;

TEST_P(ProfilingTests, TimesWork) {
  const auto executor = create_profiled();
  time_work(*executor, 12.5);
  EXPECT_TRUE(took(executor->get_time_ms(), 12.5));
  EXPECT_EQ(executor->kind(), GetParam().kind);
}

TEST_P(ProfilingTests, OffByDefaultAndThenANoOp) {
  const auto executor = create();
  EXPECT_FALSE(executor->profiling_enabled());
  EXPECT_EQ(allocations_during([&] {
              executor->start_timer();
              executor->stop_timer();
              const auto region = executor->region("a name longer than any string keeps inline");
              executor->push_region("pushed");
              executor->pop_region();
            }),
            0U);
  EXPECT_THROW(executor->get_time_ms(), ProfilingDisabled);
  EXPECT_THROW(executor->try_get_time_ms(), ProfilingDisabled);
  EXPECT_TRUE(executor->profile().executors.at(0).regions.empty());
}

TEST_P(ProfilingTests, ManyCyclesEachReadTheirOwnSpan) {
  const auto executor = create_profiled();
  for (int cycle = 0; cycle < 200; ++cycle) {
    const double ms = 0.05 * (1 + cycle % 5);
    forget_delay();
    time_work(*executor, ms);
    ASSERT_TRUE(took(executor->get_time_ms(), ms)) << "cycle " << cycle;
  }
}

TEST_P(ProfilingTests, UnreadCyclesLeaveTheLastSpan) {
  const auto executor = create_profiled();
  for (int cycle = 0; cycle < 50; ++cycle) time_work(*executor, 0.5);
  forget_delay();
  time_work(*executor, 3);
  EXPECT_TRUE(took(executor->get_time_ms(), 3));
}

TEST_P(ProfilingTests, ChainedOperationsAddUp) {
  const auto executor = create_profiled();
  busy(*executor, 30);
  forget_delay();
  executor->start_timer();
  for (const double ms : {1.0, 2.0, 4.0}) busy(*executor, ms);
  executor->stop_timer();
  busy(*executor, 30);
  EXPECT_TRUE(took(executor->get_time_ms(), 7));
}

TEST_P(ProfilingTests, TwoExecutorsAtOnceKeepTheirOwnSpans) {
  const auto first = create_profiled();
  const auto second = create_profiled();
  time_work(*first, 20);
  time_work(*second, 5);
  EXPECT_TRUE(took(second->get_time_ms(), 5));
  EXPECT_TRUE(took(first->get_time_ms(), 20));
}

TEST_P(ProfilingTests, NotReadyBeforeAStart) {
  const auto executor = create_profiled();
  EXPECT_TRUE(throws<TimerNotReady>([&] { executor->get_time_ms(); }, "not been started"));
  executor->stop_timer();
  EXPECT_TRUE(throws<TimerNotReady>([&] { executor->try_get_time_ms(); }, "not been started"));
}

TEST_P(ProfilingTests, NotReadyWhileRunningAgain) {
  const auto executor = create_profiled();
  time_work(*executor, 1);
  executor->get_time_ms();
  executor->start_timer();
  EXPECT_TRUE(throws<TimerNotReady>([&] { executor->get_time_ms(); }, "still running"));
}

TEST_P(ProfilingTests, SwitchingOffForgetsTheSpan) {
  const auto executor = create_profiled();
  time_work(*executor, 1);
  executor->enable_profiling();
  EXPECT_TRUE(took(executor->get_time_ms(), 1));
  executor->disable_profiling();
  EXPECT_THROW(executor->get_time_ms(), ProfilingDisabled);
  executor->enable_profiling();
  EXPECT_THROW(executor->get_time_ms(), TimerNotReady);
}

TEST_P(ProfilingTests, TheLaterStartCounts) {
  const auto executor = create_profiled();
  executor->start_timer();
  busy(*executor, 40);
  forget_delay();
  time_work(*executor, 2);
  EXPECT_TRUE(took(executor->get_time_ms(), 2));
}

TEST_P(ProfilingTests, TheLaterStopCountsAsOftenAsAsked) {
  const auto executor = create_profiled();
  time_work(*executor, 2);
  busy(*executor, 30);
  executor->stop_timer();
  const double ms = executor->get_time_ms();
  EXPECT_TRUE(took(ms, 32));
  busy(*executor, 5);
  EXPECT_EQ(executor->get_time_ms(), ms);
  EXPECT_EQ(executor->try_get_time_ms(), ms);
}

TEST_P(ProfilingTests, ACycleAllocatesNothing) {
  const auto executor = create_profiled();
  const auto cycle = [&] {
    executor->start_timer();
    executor->stop_timer();
    executor->get_time_ms();
  };
  cycle();
  // A real runtime may allocate inside its own calls.
  if (is_asynchronous() && !GetParam().is_simulated)
    GTEST_SKIP() << "counted on the simulated runtime";
  EXPECT_EQ(allocations_during(cycle), 0U);
}

TEST_P(ProfilingTests, CloseKeepsTheSpan) {
  const auto executor = create_profiled();
  time_work(*executor, 4);
  executor->close();
  executor->close();
  EXPECT_TRUE(took(executor->get_time_ms(), 4));
}

TEST_P(ProfilingTests, ThreadsMayShareTheTimer) {
  const auto executor = create_profiled();
  std::atomic<int> impossible{0};
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int cycle = 0; cycle < 200; ++cycle) {
        time_work(*executor, 0.001);
        try {
          if (executor->get_time_ms() < 0) ++impossible;
        } catch (const TimerNotReady&) {
          // Another thread has started it again.
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(impossible, 0);
  forget_delay();
  time_work(*executor, 1);
  EXPECT_TRUE(took(executor->get_time_ms(), 1));
}

TEST_P(ProfilingTests, RefusesAnImpossibleBudget) {
  ProfilingOptions options;
  options.overhead_budget = 5;
  EXPECT_TRUE(throws<InputError>([&] { create()->enable_profiling(options); }, "fraction"));
}

LAPTIME_INSTANTIATE(ProfilingTests, backends());

}  // namespace
}  // namespace laptime::test
