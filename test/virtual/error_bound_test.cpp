// Whether the truth lies within the bound of a total that a budget has estimated.

#include "virtual/budget_trial.hpp"
#include "virtual/fixture.hpp"

namespace laptime::test {
namespace {

using Place = Workload::Place;

double uniform(std::mt19937& random) { return (static_cast<double>(random()) + 0.5) / 0x1p32; }

Pattern with_jitter(double share) {
  return [=](int, std::mt19937& random) { return 1 + share * (2 * uniform(random) - 1); };
}

/// The first `calls` of every `period` take `factor` times as long.
Pattern recurring(int period, int calls, double factor) {
  return [=](int call, std::mt19937&) { return call % period < calls ? factor : 1; };
}

std::map<std::string, Pattern> uneven_patterns() {
  return {
      {"every 10th is long", recurring(10, 1, 25)},
      {"every 100th is long", recurring(100, 1, 25)},
      {"every 500th is very long", recurring(500, 1, 500)},
      {"bursts of long calls", recurring(1500, 30, 20)},
      {"bursts of short calls", recurring(100, 3, 0.01)},
      {"a heavy tail", [](int, std::mt19937& random) { return std::pow(uniform(random), -0.8); }}};
}

struct Setting {
  const char* name;
  Place place;
  Nanoseconds usual;
  Nanoseconds pause;
  bool is_nested;
  bool waits;

  Workload workload(int calls, Pattern pattern) const {
    Workload made;
    made.place = place;
    made.calls = calls;
    made.usual = usual;
    made.pause = pause;
    made.is_nested = is_nested;
    made.waits = waits;
    made.pattern = std::move(pattern);
    return made;
  }
};

std::ostream& operator<<(std::ostream& out, const Setting& setting) { return out << setting.name; }

class ErrorBoundTests : public VirtualTest, public testing::WithParamInterface<Setting> {
 protected:
  void SetUp() override { virtual_time::charge_for_readings(true); }
};

TEST_P(ErrorBoundTests, HoldsForUnevenCalls) {
  for (const auto& [calls, all_trials] : {std::pair{300, 50U}, {2000, 25U}, {10'000, 5U}}) {
    const unsigned trials = is_sanitized ? all_trials / 5 : all_trials;
    for (const auto& [name, pattern] : uneven_patterns()) {
      unsigned outside = 0;
      for (unsigned seed = 0; seed < trials; ++seed) {
        const Trial trial = run_trial(GetParam().workload(calls, pattern), seed);
        ASSERT_FALSE(trial.is_unbounded());
        if (!trial.holds()) ++outside;
      }
      EXPECT_LE(outside, trials / 50) << name << ", " << calls << " calls";
    }
  }
}

TEST_P(ErrorBoundTests, IsTightForSteadyCallsWithinTheBudget) {
  for (const double jitter : {0.0, 0.05}) {
    const Trial trial = run_trial(GetParam().workload(10'000, with_jitter(jitter)), 1);
    EXPECT_TRUE(trial.reported.estimated);
    EXPECT_NEAR(trial.reported.total_ms, trial.true_ms, trial.reported.error_ms);
    EXPECT_LT(trial.reported.error_ms, 0.1 * trial.true_ms);
    EXPECT_LT(trial.slowdown, 1.01);
  }
}

TEST_P(ErrorBoundTests, CoversALongLastCall) {
  int calls = 0;
  const auto pattern = [&](int, std::mt19937&) { return ++calls == 5000 ? 1e4 : 1; };
  const Trial trial = run_trial(GetParam().workload(5000, pattern), 1);
  EXPECT_NEAR(trial.reported.total_ms, trial.true_ms, trial.reported.error_ms);
  EXPECT_LT(trial.reported.error_ms, trial.true_ms);
}

INSTANTIATE_TEST_SUITE_P(
    , ErrorBoundTests,
    testing::Values(Setting{"host", Place::host, 1000, 0, false, false},
                    Setting{"host_nested_with_pauses", Place::host, 2000, 3000, true, false},
                    Setting{"idle_device", Place::stream, 5000, 17'000, false, false},
                    Setting{"idle_device_nested", Place::stream, 5000, 16'000, true, false},
                    Setting{"device_waited_for", Place::stream, 5000, 5000, false, true},
                    Setting{"device_just_behind", Place::stream, 4500, 1000, false, false},
                    Setting{"device_far_behind", Place::stream, 20'000, 0, false, false},
                    Setting{"device_far_behind_nested", Place::stream, 20'000, 0, true, false},
                    Setting{"lane", Place::lane, 5000, 17'000, false, false}),
    testing::PrintToStringParamName());

using UnseenCallTests = VirtualTest;

TEST_F(UnseenCallTests, APeekIsBoundedOnlyIfFewCallsAreUnseen) {
  Workload workload;
  workload.place = Place::stream;
  workload.pause = 17'000;
  workload.pattern = with_jitter(0.05);
  workload.peeks = true;
  workload.calls = 3000;
  EXPECT_TRUE(run_trial(workload, 1).is_unbounded());
  workload.calls = 200'000;
  const Trial trial = run_trial(workload, 1);
  EXPECT_NEAR(trial.reported.total_ms, trial.true_ms, trial.reported.error_ms);
  EXPECT_LT(trial.reported.error_ms, 0.02 * trial.true_ms);
}

TEST_F(UnseenCallTests, AFewUnreadSpansAreBoundedWithoutABudget) {
  const auto profiler = on_stream();
  for (int call = 0; call < 5010; ++call) {
    busy_in(*profiler, "step", 1 + call % 2);
    synchronize(*profiler);
  }
  const Times device = *region_at(profiler->peek(), {"step"}).device;
  EXPECT_TRUE(device.estimated);
  EXPECT_NEAR(device.total_ms, 7515, device.error_ms);
  EXPECT_LT(device.error_ms, 40);
}

TEST_F(UnseenCallTests, APauseThatAnotherRegionExplainsDoesNotWidenTheBound) {
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  for (int call = 1; call <= 20'000; ++call) {
    busy_in(*profiler, "step", 0.02);
    if (call % 5000 == 0) busy_in(*profiler, "output", 300);
  }
  const Times device = *region_at(profiler->profile(), {"step"}).device;
  EXPECT_NEAR(device.total_ms, 400, device.error_ms);
  EXPECT_LT(device.error_ms, 40);
}

}  // namespace
}  // namespace laptime::test
