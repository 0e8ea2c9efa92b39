// A program that traces itself while `laptime run` is NVTX's listener. Each test starts itself so.

#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <future>

#include "activity/fixture.hpp"
#include "cupti/library.hpp"
#include "engine/lock.hpp"

namespace laptime::test {
namespace {

nvtxEventAttributes_t titled(const char* text) {
  nvtxEventAttributes_t attributes{};
  attributes.version = NVTX_VERSION;
  attributes.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = text;
  return attributes;
}

class NvtxUnderRunActivityTests : public ActivityTest {
 protected:
  void SetUp() override {
    ActivityTest::SetUp();
    if (executor != nullptr && detail::cupti::library().version == 130000)
      GTEST_SKIP() << "laptime does not use this CUPTI";
  }

  /// True in the process under `laptime run`. The other one can then read profile_of_run().
  bool runs_under_laptime(const std::string& options = "") const {
    return runs_alone("NVTX_INJECTION64_PATH= laptime run " + options + " -o '" +
                      (folder_ / "run.json").string() + "' --");
  }

  Profile profile_of_run() const { return Profile::load(folder_ / "run.json"); }

  void launch_in(const char* range, double ms) const {
    nvtxRangePushA(range);
    busy(*executor, ms);
    nvtxRangePop();
  }

  testing::AssertionResult launched(const Activity& activity, const char* range, double ms) const {
    return about_ns(only(records_named(activity, range)).load.kernel_ns, ms);
  }

 private:
  Scratch folder_;
};

TEST_P(NvtxUnderRunActivityTests, ARangeReachesBothTheTraceAndTheRun) {
  if (!runs_under_laptime()) {
    EXPECT_EQ(region_at(profile_of_run(), {"a range"}).calls, 4U);
    return;
  }
  ASSERT_TRUE(prepare_activity_tracing());
  for (const double ms : {2, 3}) {
    launch_in("a range", 1);
    const Activity activity = trace_activity(*executor, [&] {
      const ScopedRegion region{"laptime's"};
      launch_in("a range", ms);
      nvtxMarkW(L"a marker");
    });
    EXPECT_EQ(activity.nvtx_unavailable, "");
    EXPECT_EQ(records_of(activity, ActivityKind::range).size(), 2U);
    EXPECT_TRUE(only(records_named(activity, "a range")).from_nvtx);
    EXPECT_TRUE(launched(activity, "a range", ms));
    EXPECT_EQ(only(records_of(activity, ActivityKind::mark)).name, "a marker");
    EXPECT_EQ(activity.region_of(only(records_of(activity, ActivityKind::kernel))), "laptime's");
  }
}

TEST_P(NvtxUnderRunActivityTests, EachEndFindsItsOwnRange) {
  if (!runs_under_laptime()) return;
  ASSERT_TRUE(prepare_activity_tracing());
  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  const nvtxEventAttributes_t sweep = titled("sweep");
  nvtxRangePushA("from before");
  const Activity activity = trace_activity(*executor, [&] {
    nvtxRangePop();
    nvtxRangePushA("outer");
    launch_in("inner", 1);
    nvtxDomainRangePushEx(domain, &sweep);
    const nvtxRangeId_t started = nvtxRangeStartA("started");
    busy(*executor, 2);
    nvtxRangePop();
    busy(*executor, 4);
    nvtxDomainRangePop(domain);
    busy(*executor, 8);
    std::thread(nvtxRangeEnd, started).join();
    busy(*executor, 16);
  });
  EXPECT_EQ(records_of(activity, ActivityKind::range).size(), 4U);
  EXPECT_TRUE(launched(activity, "inner", 1));
  EXPECT_TRUE(launched(activity, "outer", 3));
  EXPECT_TRUE(launched(activity, "solver.sweep", 6));
  EXPECT_TRUE(launched(activity, "started", 14));
}

TEST_P(NvtxUnderRunActivityTests, AnotherThreadsPopLeavesThisOnesRangeOpen) {
  if (!runs_under_laptime()) return;
  ASSERT_TRUE(prepare_activity_tracing());
  const Activity activity = trace_activity(*executor, [&] {
    std::promise<void> theirs_is_open;
    std::promise<void> ours_is_open;
    std::thread other([&] {
      nvtxRangePushA("theirs");
      theirs_is_open.set_value();
      ours_is_open.get_future().wait();
      nvtxRangePop();
    });
    theirs_is_open.get_future().wait();
    nvtxRangePushA("ours");
    ours_is_open.set_value();
    other.join();
    busy(*executor, 2);
    nvtxRangePop();
  });
  EXPECT_TRUE(launched(activity, "ours", 2));
  EXPECT_EQ(only(records_named(activity, "theirs")).load.kernel_ns, 0);
}

TEST_P(NvtxUnderRunActivityTests, AsWithoutTheRunATraceMustBePrepared) {
  if (!runs_under_laptime()) return;
  const Activity activity = trace_activity(*executor, [&] { launch_in("a range", 1); });
  EXPECT_TRUE(contains(activity.nvtx_unavailable, "call laptime::prepare_activity_tracing()"));
  EXPECT_TRUE(records_of(activity, ActivityKind::range).empty());
}

TEST_P(NvtxUnderRunActivityTests, AChildProcessInheritsThePreparation) {
  if (!runs_under_laptime()) return;
  if (std::getenv("LAPTIME_TEST_CHILD") == nullptr) {
    ASSERT_TRUE(prepare_activity_tracing());
    ASSERT_EQ(unsetenv("LAPTIME_TEST_ALONE"), 0);
    runs_alone("LAPTIME_TEST_CHILD=1");
    return;
  }
  EXPECT_TRUE(launched(trace_activity(*executor, [&] { launch_in("a range", 2); }), "a range", 2));
}

TEST_P(NvtxUnderRunActivityTests, ARangeWithoutANameIsListedAsCuptisIs) {
  if (!runs_under_laptime()) return;
  ASSERT_TRUE(prepare_activity_tracing());
  EXPECT_TRUE(launched(trace_activity(*executor, [&] { launch_in(nullptr, 2); }), "[unnamed]", 2));
}

TEST_P(NvtxUnderRunActivityTests, ACallFromInsideLaptimeIsCountedAndTakesNoLock) {
  if (!runs_under_laptime()) return;
  ASSERT_TRUE(prepare_activity_tracing());
  const Activity activity = trace_activity(*executor, [&] {
    nvtxMarkA("outside");
    const detail::Reshaping as_if_interrupted;
    nvtxMarkA("inside");
  });
  EXPECT_EQ(only(records_of(activity, ActivityKind::mark)).name, "outside");
  EXPECT_EQ(activity.incomplete, 1U);
}

TEST_P(NvtxUnderRunActivityTests, WithoutTheRunsListenerCuptiListens) {
  if (!runs_under_laptime("--without ranges")) return;
  ASSERT_TRUE(prepare_activity_tracing());
  EXPECT_TRUE(launched(trace_activity(*executor, [&] { launch_in("a range", 2); }), "a range", 2));
}

TEST_P(NvtxUnderRunActivityTests, AChildForkedAmidAnotherThreadsMarksDoesNotHang) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer's malloc may stay locked in a forked child";
  if (!runs_under_laptime()) return;
  ASSERT_TRUE(prepare_activity_tracing());
  ActivityOptions options;
  options.memory_limit = 1 << 20;
  ActivityTrace trace(*executor, options);
  trace.start();
  nvtxMarkA("starts NVTX");
  std::atomic<bool> is_done{false};
  std::thread marking([&] {
    while (!is_done) nvtxMarkA("again");
  });
  int status = 0;
  for (int trial = 0; trial < 50 && status == 0; ++trial) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      nvtxRangeEnd(0);
      _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) != child) status = -1;
  }
  is_done = true;
  marking.join();
  EXPECT_EQ(status, 0);
}

LAPTIME_INSTANTIATE(NvtxUnderRunActivityTests, traced_backends());

}  // namespace
}  // namespace laptime::test
