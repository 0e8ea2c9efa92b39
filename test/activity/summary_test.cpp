// The arithmetic of the report, on records made by hand.

#include <thread>

#include "activity/fixture.hpp"
#include "runtime/tracing/activity_log.hpp"

namespace laptime::test {
namespace {

/// Ten milliseconds, with two overlapping kernels, a copy beside them and a third kernel.
Activity overlapping_activity() {
  Activity activity;
  activity.duration_ns = 10'000'000;
  const auto add = [&](ActivityKind kind, const char* name, std::int64_t start_ms,
                       std::int64_t end_ms) {
    ActivityRecord& record = activity.records.emplace_back();
    record.kind = kind;
    record.name = name;
    record.start_ns = 1'000'000 * start_ms;
    record.end_ns = 1'000'000 * end_ms;
  };
  add(ActivityKind::kernel, "axpy", 0, 6);
  add(ActivityKind::kernel, "axpy", 1, 5);
  add(ActivityKind::copy, "[copy]", 4, 7);
  add(ActivityKind::kernel, "axpy", 8, 10);
  return activity;
}

TEST(ActivitySummaryTests, BusyTimeIsAUnionAndTotalsAreSums) {
  const Activity activity = overlapping_activity();
  EXPECT_DOUBLE_EQ(activity.busy_ms(), 9);
  EXPECT_DOUBLE_EQ(activity.total_ms(), 12);
  EXPECT_DOUBLE_EQ(activity.mean_ms(), 4);
  const std::string report = report_of(activity);
  EXPECT_TRUE(contains(report, "No host-side activity was recorded."));
  EXPECT_TRUE(contains(report, "busy for 9.00 ms (90.0% of the trace)"));
  EXPECT_TRUE(contains(report,
                       "name share total calls mean std dev min max "
                       "axpy 80.0% 12.0 ms 3 4.00 ms 2.00 ms 2.00 ms 6.00 ms "
                       "[copy] 30.0% 3.00 ms 1 3.00 ms "));
}

TEST(ActivitySummaryTests, SkewedClocksCannotTakeAShareOverAll) {
  Activity activity = overlapping_activity();
  activity.records.front().start_ns = -5'000'000;
  activity.records.front().end_ns = 15'000'000;
  EXPECT_DOUBLE_EQ(activity.busy_ms(), 10);
  EXPECT_DOUBLE_EQ(activity.summary(ActivitySection::device).at(0).share, 1);
}

TEST(ActivitySummaryTests, ATraceKeepsItsLengthWhenItsClockFails) {
  static std::int64_t reading = 0;
  reading = 1000;
  detail::ActivityLog log({});
  log.begin([]() noexcept { return reading; });
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  reading = 0;
  log.end();
  EXPECT_GE(log.finish().duration_ns, 2'000'000);
}

}  // namespace
}  // namespace laptime::test
