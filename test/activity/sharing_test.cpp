// CUPTI has one subscriber: taking it, failing to, and giving it back.

#include <cmath>
#include <iostream>

#include "activity/fixture.hpp"
#include "cupti/library.hpp"

namespace laptime::test {
namespace {

/// Holds CUPTI as Nsight would.
class OtherTool {
 public:
  OtherTool() {
    const auto ignore = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {};
    cupti_.check(cupti_.subscribe(&subscriber_, ignore, nullptr), "cuptiSubscribe");
  }
  OtherTool(const OtherTool&) = delete;
  OtherTool& operator=(const OtherTool&) = delete;
  ~OtherTool() { EXPECT_EQ(cupti_.unsubscribe(subscriber_), CUPTI_SUCCESS); }

 private:
  const detail::cupti::Library& cupti_ = detail::cupti::library();
  CUpti_SubscriberHandle subscriber_ = nullptr;
};

class CuptiSharingTests : public ActivityTest {
 protected:
  void expect_all_but_kernel_records(const std::string& reason) const {
    executor->enable_profiling();
    int runs = 0;
    const Activity activity = trace_activity(*executor, [&] {
      ++runs;
      const auto region = executor->region("step");
      time_work(*executor, 3);
      mark("done");
    });
    EXPECT_EQ(runs, 1);
    EXPECT_TRUE(at_least(executor->get_time_ms(), 3));
    ASSERT_EQ(activity.records.size(), 2U) << activity;
    EXPECT_EQ(activity.records[0].name, "step");
    EXPECT_EQ(activity.records[1].name, "done");
    EXPECT_TRUE(std::isnan(activity.total_ms()));
    const std::string report = report_of(activity);
    EXPECT_TRUE(contains(report, "were not traced: " + reason));
    for (const char* as_if_idle : {"activity was recorded", "idle", "busy"})
      EXPECT_FALSE(contains(report, as_if_idle));
  }
};

TEST_P(CuptiSharingTests, AnotherToolHoldsCupti) {
  {
    const OtherTool tool;
    expect_all_but_kernel_records("another tool");
    EXPECT_EQ(profile_external(*executor, [] { return 7; }), 7);
  }
  EXPECT_TRUE(took(trace_kernel(2).total_ms(), 2));
}

TEST_P(CuptiSharingTests, ATraceIsAlreadyRunningAndGoesOnUnharmed) {
  const Activity outer = trace_activity(*executor, [&] {
    expect_all_but_kernel_records("another activity trace is already running");
    busy(*executor, 1);
  });
  EXPECT_TRUE(took(outer.total_ms(), 4));
  EXPECT_EQ(only(records_named(outer, "step")).load.kernels, 1U);
}

TEST_P(CuptiSharingTests, CuptiIsMissing) {
  if (!runs_alone("LAPTIME_CUPTI_LIBRARY=./missing.so")) return;
  EXPECT_FALSE(prepare_activity_tracing());
  expect_all_but_kernel_records("CUPTI could not be loaded");
}

TEST_P(CuptiSharingTests, CuptiIsFreeAfterATraceHoweverItEnds) {
  trace_kernel(0.1);
  EXPECT_NO_THROW(OtherTool());
  EXPECT_THROW(trace_activity(*executor, [] { throw std::domain_error(""); }), std::domain_error);
  EXPECT_NO_THROW(OtherTool());
  {
    ActivityTrace abandoned{executor};
    abandoned.start();
    EXPECT_THROW(OtherTool(), Error);
  }
  EXPECT_NO_THROW(OtherTool());
}

TEST_P(CuptiSharingTests, TwentyTracesEachHoldOnlyTheirOwnKernels) {
  ActivityTrace trace{executor};
  for (std::size_t round = 1; round <= 20; ++round) {
    busy(*executor, 1);
    trace.start();
    for (std::size_t launch = 0; launch < round; ++launch) busy(*executor, 0.1);
    trace.stop();
    EXPECT_EQ(records_of(trace.activity(), ActivityKind::kernel).size(), round);
    EXPECT_TRUE(took(trace.mean_ms(), 0.1));
    EXPECT_EQ(trace.activity().incomplete + trace.activity().unattributed, 0U);
  }
}

LAPTIME_INSTANTIATE(CuptiSharingTests, traced_backends());

using CuptiInstallationTests = ActivityTest;

// run-gpu-check runs this first, and leaves out all else that needs CUPTI if it fails.
TEST_P(CuptiInstallationTests, ItTracesAKernel) {
  const detail::cupti::Library& cupti = detail::cupti::library();
  std::cout << "CUPTI version " << cupti.version << ": " << cupti.path << '\n';
  const Activity activity = trace_kernel(1);
  ASSERT_EQ(activity.unavailable, "");
  EXPECT_EQ(records_of(activity, ActivityKind::kernel).size(), 1U) << activity;
}

LAPTIME_INSTANTIATE(CuptiInstallationTests, traced_backends());

}  // namespace
}  // namespace laptime::test
