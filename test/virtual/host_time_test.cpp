// Exact host times of regions that repeat, have no device and no listener: the engine's fast path.

#include <algorithm>
#include <numeric>

#include "virtual/fixture.hpp"

namespace laptime::test {
namespace {

struct HostCase {
  const char* name;
  bool scoped;
  bool timeline;
};

std::ostream& operator<<(std::ostream& out, const HostCase& host_case) {
  return out << host_case.name;
}

class HostTimeTests : public VirtualTest, public testing::WithParamInterface<HostCase> {
 protected:
  struct Call {
    std::string name;
    Nanoseconds begin;
    Nanoseconds end;
  };

  static ProfilingOptions options(double budget = 0) {
    ProfilingOptions chosen = with_budget(budget);
    chosen.timeline = GetParam().timeline;
    return chosen;
  }

  /// Runs `body` in a region and notes the call in `log`.
  template <class Body>
  void call(const char* name, Work work, Body body) {
    const std::size_t index = log.size();
    log.push_back({name, virtual_time::now(), 0});
    if (GetParam().scoped) {
      const auto region = profiler->region(name, work);
      body();
    } else {
      profiler->push_region(name, work);
      body();
      profiler->pop_region();
    }
    log[index].end = virtual_time::now();
  }

  void leaf(const char* name, Nanoseconds time, Work work = {}) {
    call(name, work, [&] { virtual_time::advance(time); });
  }

  /// No two calls of "solve" take equally long, and time also passes outside every region.
  void run_steps(int steps) {
    for (int step = 0; step < steps; ++step) {
      call("step", Work{1, 2}, [&] {
        virtual_time::advance(300);
        leaf("assemble", 7000, Work{100, 10});
        leaf("solve", 1000 + 37 * ((step + 500) * 7 % 1000), Work{step, 3});
        virtual_time::advance(200);
      });
      virtual_time::advance(11'000);
    }
  }

  /// Holds every figure of the region against the calls in `log`.
  void expect_as_logged(const Region& region) const {
    SCOPED_TRACE(region.name);
    std::vector<Nanoseconds> times;
    for (const Call& logged : log) {
      if (logged.name == region.name) times.push_back(logged.end - logged.begin);
    }
    ASSERT_EQ(region.calls, times.size());
    EXPECT_EQ(region.timed_calls, times.size());
    EXPECT_FALSE(region.host.estimated);
    EXPECT_FALSE(region.device);
    EXPECT_EQ(from_ms(region.host.total_ms),
              std::accumulate(times.begin(), times.end(), Nanoseconds{0}));
    EXPECT_EQ(from_ms(region.host.first_ms), times.front());
    std::sort(times.begin(), times.end());
    EXPECT_EQ(from_ms(region.host.min_ms), times.front());
    EXPECT_EQ(from_ms(region.host.max_ms), times.back());
    EXPECT_NEAR(region.host.median_ms / to_ms(times[(times.size() - 1) / 2]), 1, 0.03);
    EXPECT_NEAR(region.host.p99_ms / to_ms(times[(times.size() * 99 - 1) / 100]), 1, 0.03);
    std::size_t rank = 0;
    for (const HistogramBin& bin : region.host.histogram) {
      for (std::uint64_t count = 0; count < bin.count; ++count)
        ASSERT_NEAR(bin.ms / to_ms(times.at(rank++)), 1, 0.035);
    }
    EXPECT_EQ(rank, times.size());
    for (const Region& child : region.children) expect_as_logged(child);
  }

  /// The timeline must hold exactly the first `kept` calls, if there is one.
  void expect_timeline(const Profile& profile, std::size_t kept) const {
    const Timeline& timeline = profile.executors[0].timeline;
    ASSERT_EQ(timeline.spans.size(), GetParam().timeline ? kept : 0);
    EXPECT_EQ(timeline.dropped, GetParam().timeline ? log.size() - kept : 0);
    for (std::size_t index = 0; index < timeline.spans.size(); ++index) {
      const Timeline::Span& span = timeline.spans[index];
      const Nanoseconds epoch = timeline.spans[0].host_begin_ns - log[0].begin;
      ASSERT_EQ(timeline.names[span.name], log[index].name) << index;
      ASSERT_EQ(span.host_begin_ns - epoch, log[index].begin) << index;
      ASSERT_EQ(span.host_end_ns - epoch, log[index].end) << index;
      ASSERT_FALSE(span.on_device()) << index;
    }
  }

  void expect_all_as_logged() const {
    const Profile profile = profiler->profile();
    ASSERT_FALSE(profile.executors[0].regions.empty());
    for (const Region& region : profile.executors[0].regions) expect_as_logged(region);
    expect_timeline(profile, log.size());
  }

  std::unique_ptr<Profiler> profiler = on_host(options());
  std::vector<Call> log;
};

TEST_P(HostTimeTests, RepeatedRegionsAreExact) {
  run_steps(1000);
  expect_all_as_logged();
  const Profile profile = profiler->profile();
  const Region step = region_at(profile, {"step"});
  EXPECT_EQ(from_ms(region_at(profile, {"step", "assemble"}).host.total_ms), 7'000'000);
  EXPECT_EQ(from_ms(step.host.self_ms), 500'000);
  EXPECT_EQ(region_at(profile, {"step", "solve"}).bytes, 499'500);
  EXPECT_EQ(step.bytes, 1000 + 100'000 + 499'500);
  EXPECT_EQ(step.flops, 15'000);
  EXPECT_EQ(warnings_of(profile), "");
}

TEST_P(HostTimeTests, CallsFromANanosecondToTenHoursAreExact) {
  for (int round = 0; round < 3; ++round) {
    leaf("nanosecond", 1);
    for (Nanoseconds time = 1000; time < from_ms(3.6e7); time *= 3) leaf("any length", time);
  }
  const Profile profile = profiler->profile();
  EXPECT_EQ(from_ms(region_at(profile, {"nanosecond"}).host.total_ms), 3);
  expect_as_logged(region_at(profile, {"any length"}));
}

TEST_P(HostTimeTests, ARegionThatBreaksThePatternGetsItsOwnTime) {
  // The names agree in length and at both ends, where a quick comparison looks.
  for (int round = 1; round <= 300; ++round) {
    leaf("the usual A, long name", 1000);
    leaf(round % 50 == 0 ? "the usual C, long name" : "the usual B, long name", 1000 + round);
  }
  EXPECT_EQ(profiler->profile().executors[0].regions.size(), 3U);
  expect_all_as_logged();
}

TEST_P(HostTimeTests, SnapshotsChangeNothingAndAResetForgetsAll) {
  for (int round = 0; round < 3; ++round) {
    run_steps(100);
    expect_all_as_logged();
  }
  profiler->reset();
  log.clear();
  run_steps(100);
  expect_all_as_logged();
}

TEST_P(HostTimeTests, AFullTimelineCostsNoCallItsTime) {
  ProfilingOptions limited = options();
  limited.timeline_limit = 100;
  profiler = on_host(limited);
  run_steps(200);
  const Profile profile = profiler->profile();
  expect_as_logged(region_at(profile, {"step"}));
  expect_timeline(profile, 100);
}

TEST_P(HostTimeTests, WithoutDeviceTimeAStreamsProfilerIsAsExact) {
  ProfilingOptions host_only = options();
  host_only.device_time = false;
  profiler = on_stream(host_only);
  run_steps(200);
  expect_all_as_logged();
  EXPECT_EQ(stream->calls(FakeStream::Call::create), 0U);
}

TEST_P(HostTimeTests, ABudgetThatSufficesLeavesTimesExact) {
  profiler = on_host(options(0.01));
  for (int round = 0; round < 500; ++round) leaf("long", 1'000'000 + 1000 * round);
  expect_all_as_logged();
}

TEST_P(HostTimeTests, ATightBudgetIsKeptAndCountsStayExact) {
  constexpr Nanoseconds calls = 100'000;
  constexpr Nanoseconds length = 1000;
  profiler = on_host(options(0.01));
  virtual_time::charge_for_readings(true);
  const Nanoseconds begin = virtual_time::now();
  for (int round = 0; round < calls; ++round) leaf("short", length, Work{8, 2});
  EXPECT_LE(virtual_time::now() - begin, calls * length * 101 / 100);

  const Profile profile = profiler->profile();
  const Region region = region_at(profile, {"short"});
  EXPECT_EQ(region.calls, calls);
  EXPECT_EQ(region.bytes, 8 * calls);
  EXPECT_EQ(region.flops, 2 * calls);
  EXPECT_TRUE(region.host.estimated);
  // A timed call holds one reading of the clock. The estimate must not add it to the others.
  EXPECT_EQ(from_ms(region.host.min_ms), length + virtual_time::reading_cost);
  EXPECT_EQ(from_ms(region.host.max_ms), length + virtual_time::reading_cost);
  const auto timed = static_cast<Nanoseconds>(region.timed_calls);
  EXPECT_NEAR(region.host.total_ms, to_ms(calls * length + timed * virtual_time::reading_cost),
              1e-3);
  const std::vector<Timeline::Span>& spans = profile.executors[0].timeline.spans;
  EXPECT_EQ(spans.size(), GetParam().timeline ? region.timed_calls : 0);
  for (const Timeline::Span& span : spans)
    ASSERT_EQ(span.host_end_ns - span.host_begin_ns, length + virtual_time::reading_cost);
}

INSTANTIATE_TEST_SUITE_P(, HostTimeTests,
                         testing::Values(HostCase{"scoped", true, false},
                                         HostCase{"pushed", false, false},
                                         HostCase{"scoped_with_timeline", true, true},
                                         HostCase{"pushed_with_timeline", false, true}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace laptime::test
