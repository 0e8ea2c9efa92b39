#include "model/history.hpp"

#include <cmath>
#include <random>

#include "model/merge.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

using detail::add_history;

std::vector<std::uint64_t> calls_in(const History& history) {
  std::vector<std::uint64_t> calls;
  for (const History::Interval& interval : history.intervals) calls.push_back(interval.calls);
  return calls;
}

TEST(HistoryTests, IntervalsAreAddedAtTheirPlaceInTheRun) {
  History sum;
  add_history(sum, {6, 2, {{1, 1, {}}, {2, 2, {}}, {4, 4, {}}}});
  add_history(sum, {});
  add_history(sum, {16, 4, {{8, 8, {}}}});
  add_history(sum, {1, 1, {{16, 16, {}}}});
  EXPECT_EQ(sum.begin_ms, 0);
  EXPECT_EQ(sum.interval_ms, 4);
  EXPECT_EQ(calls_in(sum), (std::vector<std::uint64_t>{16, 1, 6, 0, 8}));
  EXPECT_EQ(sum.intervals[2].host_ms, 6);
  EXPECT_FALSE(sum.intervals[2].device_ms);
}

TEST(HistoryTests, CallsWithoutADeviceTimeDoNotLowerTheTimePerCall) {
  const History timed{0, 1, {{2, 1, 6.0}, {2, 1, 6.0}}};
  const History untimed{0, 1, {{4, 1, {}}}};
  for (auto [sum, more] : {std::pair(timed, untimed), std::pair(untimed, timed)}) {
    add_history(sum, more);
    EXPECT_EQ(sum.intervals.at(0).device_ms, 18);
    EXPECT_EQ(sum.intervals.at(1).device_ms, 6);
  }
}

TEST(HistoryTests, AnySumKeepsEveryCallInItsInterval) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    History sum;
    std::vector<double> moments;
    for (int part = 0; part < 4; ++part) {
      const double width = std::ldexp(1, static_cast<int>(random() % 20));
      History more{width * static_cast<double>(random() % 500), width, {}};
      more.intervals.resize(1 + random() % History::most_intervals, {1, 1, {}});
      for (std::size_t index = 0; index < more.intervals.size(); ++index) {
        moments.push_back(detail::start_of(more, index));
      }
      add_history(sum, more);
    }
    ASSERT_LE(sum.intervals.size(), History::most_intervals);
    ASSERT_EQ(std::fmod(sum.begin_ms, sum.interval_ms), 0);
    std::vector<std::uint64_t> expected(sum.intervals.size());
    for (const double ms : moments) {
      ++expected.at(static_cast<std::size_t>((ms - sum.begin_ms) / sum.interval_ms));
    }
    ASSERT_EQ(calls_in(sum), expected);
  }
}

TEST(MergeTests, KeepsHistoryOpenAndWorkerTimeTheTimerAndTheLatestRun) {
  detail::Merger merger;
  for (const double ms : {2.0, 8.0, 4.0}) {
    ExecutorProfile executor = sample_profile({sample_region("a", ms)}).executors[0];
    Region& region = executor.regions[0];
    region.open_ms = region.worker_ms = ms;
    region.history = {ms, 2, {{1, ms, {}}}};
    executor.timer = TimerSpans{region.host, 1};
    executor.run.emplace().wall_ms = 10 * ms;
    executor.asynchronous = ms == 8;
    merger.add(executor);
  }
  const ExecutorProfile sum = merger.merged();
  EXPECT_EQ(sum.regions.at(0).open_ms, 8);
  EXPECT_EQ(sum.regions.at(0).worker_ms, 14);
  EXPECT_EQ(calls_in(sum.regions.at(0).history), (std::vector<std::uint64_t>{1, 1, 0, 1}));
  const TimerSpans timer = sum.timer.value_or(TimerSpans{});
  EXPECT_EQ(timer.calls, 3U);
  EXPECT_EQ(timer.total_ms, 14);
  EXPECT_EQ(timer.median_ms, 4);
  EXPECT_EQ(sum.run.value_or(RunInfo{}).wall_ms, 80);
  EXPECT_EQ(sum.asynchronous, true);
}

}  // namespace
}  // namespace laptime::test
