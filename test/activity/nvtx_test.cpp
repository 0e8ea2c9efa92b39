// The application's own NVTX calls. NVTX picks its listener once, so each test has a process.

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

#include "activity/fixture.hpp"
#include "cupti/library.hpp"

namespace laptime::test {
namespace {

class NvtxActivityTests : public ActivityTest {
 protected:
  void SetUp() override {
    ActivityTest::SetUp();
    if (executor != nullptr && detail::cupti::library().version == 130000)
      GTEST_SKIP() << "this CUPTI crashes as NVTX's listener";
  }

  Activity trace_annotated_work() const {
    return trace_activity(*executor, [&] {
      const ScopedRegion region{"laptime's"};
      nvtxRangePushA("a range");
      busy(*executor, 2);
      sleep(3);
      nvtxMarkA("a marker");
      nvtxRangePop();
    });
  }

  void expect_not_collected(const std::string& reason) const {
    const Activity activity = trace_annotated_work();
    EXPECT_TRUE(contains(report_of(activity), "own NVTX calls were not collected: " + reason));
    EXPECT_TRUE(records_of(activity, ActivityKind::mark).empty());
    EXPECT_EQ(only(records_of(activity, ActivityKind::range)).name, "laptime's");
    EXPECT_TRUE(took(activity.total_ms(), 2));
  }
};

TEST_P(NvtxActivityTests, ARangeAndAMarkerArriveOncePrepared) {
  if (!runs_alone("NVTX_INJECTION64_PATH=")) return;
  ASSERT_TRUE(prepare_activity_tracing());
  const Activity activity = trace_annotated_work();
  EXPECT_TRUE(prepare_activity_tracing());
  EXPECT_FALSE(contains(report_of(activity), "not collected"));
  const ActivityRecord range = only(records_named(activity, "a range"));
  EXPECT_TRUE(range.from_nvtx);
  EXPECT_TRUE(at_least(range.duration_ms(), 3));
  EXPECT_TRUE(about_ns(range.load.kernel_ns, 2));
  EXPECT_EQ(only(records_of(activity, ActivityKind::mark)).name, "a marker");
  EXPECT_EQ(records_of(activity, ActivityKind::range).size(), 2U);
  EXPECT_EQ(activity.region_of(only(records_of(activity, ActivityKind::kernel))), "laptime's");
}

TEST_P(NvtxActivityTests, TheReportAsksForThePreparation) {
  if (!runs_alone("NVTX_INJECTION64_PATH=")) return;
  expect_not_collected("call laptime::prepare_activity_tracing()");
}

TEST_P(NvtxActivityTests, PreparingTooLateIsRefused) {
  if (!runs_alone("NVTX_INJECTION64_PATH=")) return;
  mark("starts NVTX");
  EXPECT_FALSE(prepare_activity_tracing());
  expect_not_collected("prepare_activity_tracing() came after");
}

TEST_P(NvtxActivityTests, AnotherListenerIsLeftInPlace) {
  if (!runs_alone("NVTX_INJECTION64_PATH=./other.so")) return;
  EXPECT_FALSE(prepare_activity_tracing());
  EXPECT_STREQ(dlerror(), nullptr);
  EXPECT_STREQ(std::getenv("NVTX_INJECTION64_PATH"), "./other.so");
  expect_not_collected("NVTX_INJECTION64_PATH names another listener");
}

LAPTIME_INSTANTIATE(NvtxActivityTests, traced_backends());

}  // namespace
}  // namespace laptime::test
