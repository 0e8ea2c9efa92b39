#include <cerrno>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <thread>

#include "bindings/fixture.hpp"

namespace laptime::test {
namespace {

using CRegionTests = CTest;
using std::chrono::milliseconds;

TEST_F(CRegionTests, WorkAndCountersGoToTheInnermostRegion) {
  laptime_push("step");
  for (int call = 0; call < 3; ++call) {
    laptime_push("assemble");
    laptime_add_work(80, 20);
    laptime_count("cells", 7);
    laptime_pop();
  }
  laptime_add_work(1, 2);
  laptime_pop();
  const CProfile profile;
  EXPECT_EQ(profile["step/assemble"].calls, 3U);
  EXPECT_EQ(profile["step/assemble"].bytes, 240);
  EXPECT_EQ(profile["step"].flops, 62);
  EXPECT_EQ(profile["step"].has_device, 0);
  EXPECT_EQ(profile.counter("step/assemble", "cells"), 21);
}

TEST_F(CRegionTests, BareCallsJoinAnExecutorsRegion) {
  laptime_push("step");
  laptime_executor_push(executor, "solve");
  laptime_push("dot");
  laptime_executor_add_work(executor, 0, 5);
  laptime_executor_count(executor, "sums", 2);
  laptime_pop();
  laptime_executor_pop(executor);
  laptime_pop();
  EXPECT_EQ(CProfile(executor)["solve/dot"].flops, 5);
  EXPECT_EQ(CProfile(executor).counter("solve/dot", "sums"), 2);
  EXPECT_EQ(CProfile()["step"].calls, 1U);
  EXPECT_FALSE(CProfile().has("step/dot"));
}

TEST_F(CRegionTests, PushesMadeWhileOffStillPairUp) {
  laptime_disable(laptime_process());
  laptime_push("unseen");
  laptime_enable(laptime_process(), nullptr);
  laptime_push("outer");
  laptime_disable(laptime_process());
  laptime_push("inner");
  laptime_pop();
  EXPECT_EQ(CProfile()["outer"].open_calls, 1U);
  laptime_enable(laptime_process(), nullptr);
  laptime_pop();
  laptime_pop();
  EXPECT_EQ(CProfile()["outer"].calls, 1U);
  EXPECT_FALSE(CProfile().has("unseen"));
  EXPECT_FALSE(contains(CProfile().table(), "pop"));
  laptime_pop();
  EXPECT_TRUE(contains(CProfile().table(), "pop"));
}

/// Gives 0 if all is well. It needs a process in which nothing has been switched on.
int switch_on_inside_skipped_pushes() {
  for (int depth = 0; depth < 4; ++depth) laptime_push("early");
  if (laptime_internal_gate != 1) return 1;
  // The library has counted these, but knows nothing of those that inline code leaves out.
  for (int depth = 0; depth < 4; ++depth) laptime_pop();
  laptime_enable(laptime_process(), nullptr);
  if (laptime_internal_gate == 1) return 2;
  laptime_push("late");
  laptime_pop();
  laptime_pop();  // As for a push that was left out.
  return CProfile()["late"].calls == 1 && !contains(CProfile().table(), "pop") ? 0 : 3;
}

TEST(CGateTests, CallsAreSkippedUntilProfilingIsFirstSwitchedOn) {
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  EXPECT_EXIT(std::exit(switch_on_inside_skipped_pushes()), testing::ExitedWithCode(0), "");
}

TEST_F(CRegionTests, NamesAreTakenByContentInEveryForm) {
  const std::string padded = "a b" + std::string(61, ' ');
  laptime_push("a b");
  laptime_pop();
  laptime_push_n("a bc", 3);
  laptime_pop();
  laptime_push_padded(padded.data(), padded.size());
  laptime_pop();
  laptime_push_padded("a b \0", 5);
  laptime_pop();
  laptime_push(nullptr);
  laptime_pop();
  laptime_push_padded(padded.data() + 3, 61);
  laptime_pop();
  laptime_push_n(nullptr, 9);
  laptime_pop();
  EXPECT_EQ(CProfile()["a b"].calls, 4U);
  EXPECT_EQ(CProfile()[""].calls, 3U);
}

TEST_F(CRegionTests, APathMayPassThroughNamesWithSlashes) {
  for (const char* outer : {"I", "I/O"}) {
    laptime_push(outer);
    laptime_push("read");
    laptime_count(outer, 1);
    laptime_pop();
    laptime_pop();
  }
  EXPECT_EQ(CProfile().counter("I/O/read", "I/O"), 1);
  EXPECT_EQ(CProfile().counter("I/read", "I"), 1);
  EXPECT_FALSE(CProfile().has("I/"));
}

TEST_F(CRegionTests, TheCallerKeepsErrnoAndItsFloatingPointFlags) {
  std::feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  laptime_executor_push(executor, "bad amounts");
  laptime_add_work(NAN, -1);
  laptime_count("n", NAN);
  laptime_executor_pop(executor);
  laptime_span_end(laptime_span_begin(executor, "span", NAN, 1));
  const laptime_status saved = laptime_save(executor, "/no/such/folder/a.json");
  const int error = errno;
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT), 0);
  EXPECT_EQ(error, EDOM);
  EXPECT_EQ(saved, LAPTIME_BAD_INPUT);
  EXPECT_EQ(CProfile(executor)["bad amounts"].bytes, 0);
}

TEST_F(CRegionTests, TheTimerSaysWhyItHasNoSpan) {
  double ms = -1;
  EXPECT_EQ(laptime_get_time_ms(executor, &ms), LAPTIME_NOT_READY);
  laptime_start_timer(executor);
  std::this_thread::sleep_for(milliseconds(5));
  laptime_stop_timer(executor);
  EXPECT_EQ(laptime_try_get_time_ms(executor, &ms), LAPTIME_OK);
  EXPECT_GE(ms, 4.9);
  EXPECT_EQ(laptime_get_time_ms(executor, nullptr), LAPTIME_BAD_INPUT);
  laptime_disable(executor);
  EXPECT_EQ(laptime_get_time_ms(executor, &ms), LAPTIME_DISABLED);
  EXPECT_EQ(ms, 0);
}

TEST_F(CRegionTests, ASpanMayEndOnAnotherThreadAndEndsOnce) {
  const laptime_span span = laptime_span_begin(executor, "checkpoint", 64, 0);
  std::thread([span] {
    std::this_thread::sleep_for(milliseconds(5));
    laptime_span_end(span);
  }).join();
  laptime_span_end(span);
  laptime_figures figures;
  ASSERT_EQ(laptime_profile_span(CProfile(executor).handle, "checkpoint", &figures), LAPTIME_OK);
  EXPECT_EQ(figures.calls, 1U);
  EXPECT_EQ(figures.bytes, 64);
  EXPECT_GE(figures.host.total_ms, 4.9);
  laptime_disable(executor);
  EXPECT_EQ(laptime_span_begin(executor, "off", 0, 0).id, 0U);
}

TEST_F(CRegionTests, AHugeAmountLeavesTheOtherWorkAlone) {
  laptime_push("sweep");
  laptime_add_work(8, 2);
  laptime_add_work(__builtin_inf(), 1e60);
  laptime_add_work(1e300, 3);
  laptime_pop();
  const laptime_figures sweep = CProfile()["sweep"];
  EXPECT_EQ(sweep.bytes, 8);
  EXPECT_EQ(sweep.flops, 5);
}

TEST_F(CRegionTests, PopsStayPairedWhenTheirExecutorIsDestroyed) {
  laptime_push("outer");
  laptime_executor_push(executor, "solve");
  laptime_push("teardown");
  laptime_executor_destroy(executor);
  laptime_pop();
  laptime_executor_pop(executor);
  EXPECT_EQ(CProfile()["outer"].open_calls, 1U);
  laptime_pop();
  EXPECT_EQ(CProfile()["outer"].open_calls, 0U);
  EXPECT_EQ(CProfile()["outer"].calls, 1U);
}

TEST_F(CRegionTests, ABadOptionIsRefusedAndABudgetSamples) {
  laptime_options options{};
  options.overhead_budget = 2;
  EXPECT_EQ(laptime_enable(executor, &options), LAPTIME_BAD_INPUT);
  EXPECT_TRUE(contains(laptime_last_error(), "laptime_enable: overhead_budget is 2"));
  options.overhead_budget = 0.001;
  ASSERT_EQ(laptime_enable(executor, &options), LAPTIME_OK);
  for (int call = 0; call < 500'000; ++call) {
    laptime_executor_push(executor, "tiny");
    laptime_executor_pop(executor);
  }
  const laptime_figures tiny = CProfile(executor)["tiny"];
  EXPECT_EQ(tiny.calls, 500'000U);
  EXPECT_LT(tiny.timed_calls, tiny.calls);
  EXPECT_EQ(tiny.host.estimated, 1);
}

}  // namespace
}  // namespace laptime::test
