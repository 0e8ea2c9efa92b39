#include "support/region_pairs.hpp"
#include "virtual/fixture.hpp"

namespace laptime::test {
namespace {

class BudgetTests : public VirtualTest {
 protected:
  struct Run {
    double ms;
    Profile profile;
  };

  /// The launches and waits of an iterative solver, whose kernels all take `kernel_ns`.
  Run solve(const std::optional<ProfilingOptions>& options, Nanoseconds kernel_ns) const {
    const auto profiler = on_stream(options.value_or(ProfilingOptions{}));
    if (!options) profiler->disable();
    const Nanoseconds begin = virtual_time::now();
    for (int repeat = 0; repeat < 250; ++repeat) {
      const auto whole = profiler->region("solve");
      for (int step = 0; step < 30; ++step) {
        const auto iteration = profiler->region("iteration");
        for (const char* name : {"spmv", "axpy", "preconditioner"})
          busy_in(*profiler, name, to_ms(kernel_ns));
        const auto dot = profiler->region("dot");
        stream->launch(kernel_ns);
        synchronize(*profiler);
      }
    }
    const double ms = to_ms(virtual_time::now() - begin);
    return {ms, profiler->profile()};
  }
};

TEST_F(BudgetTests, TheBoundHoldsWhereNeitherHostNorDeviceIsTheLimit) {
  for (const Nanoseconds kernel_ns : {2000, 4000, 5000, 6000, 8000}) {
    SCOPED_TRACE(kernel_ns);
    stream->costs = {};
    stream->costs.launch = 4000;
    const Run truth = solve(with_budget(0), kernel_ns);
    charge_for_calls();
    const Run sampled = solve(with_budget(0.01), kernel_ns);
    EXPECT_LE(sampled.ms, 1.01 * truth.ms);
    for_each_pair(truth.profile.executors[0].regions, sampled.profile.executors[0].regions,
                  [&](const Region& exact, const Region& estimate) {
                    const double slack_ms = 0.01 * truth.ms;
                    EXPECT_NEAR(estimate.host.total_ms, exact.host.total_ms,
                                estimate.host.error_ms + slack_ms);
                    EXPECT_NEAR(estimate.device->total_ms, exact.device->total_ms,
                                estimate.device->error_ms + slack_ms);
                  });
  }
}

TEST_F(BudgetTests, LongCallsAfterABurstOfShortOnesAreTimed) {
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  for (int call = 0; call < 20'100; ++call) {
    const auto region = profiler->region("step");
    sleep(call < 20'000 ? 0.001 : 100);
  }
  const Times host = region_at(profiler->profile(), {"step"}).host;
  EXPECT_NEAR(host.total_ms, 10'020, host.error_ms);
  EXPECT_NEAR(host.total_ms, 10'020, 1000);
}

TEST_F(BudgetTests, TheBoundCoversRareLongCallsThatTheSampleMissed) {
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  for (int call = 1; call <= 100'000; ++call) {
    const auto region = profiler->region("step");
    sleep(call % 20'011 == 0 ? 500 : 0.005);
  }
  const Region step = region_at(profiler->profile(), {"step"});
  ASSERT_LT(step.host.max_ms, 1);
  EXPECT_NEAR(step.host.total_ms, 2499.98, step.host.error_ms);
  EXPECT_NEAR(step.device->total_ms, 2499.98, step.device->error_ms);
}

TEST_F(BudgetTests, ARunTooShortForItsBudgetSaysSo) {
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  for (int call = 0; call < 5; ++call) busy_in(*profiler, "step", 0.001);
  EXPECT_TRUE(contains(warnings_of(profiler->profile()), "more than the budget of 1%"));
  sleep(100);
  EXPECT_EQ(warnings_of(profiler->profile()), "");
}

TEST_F(BudgetTests, TheStatedCostIsRight) {
  charge_for_calls();
  constexpr Nanoseconds kernel_ns = 100;
  const double unprofiled_ms = solve(std::nullopt, kernel_ns).ms;
  for (const double budget : {0.0, 0.01}) {
    const Run run = solve(with_budget(budget), kernel_ns);
    const double ratio = run.profile.executors[0].overhead_ms / (run.ms - unprofiled_ms);
    EXPECT_GT(ratio, 1 / 1.5);
    EXPECT_LT(ratio, 1.5);
  }
}

TEST_F(BudgetTests, SamplingLocksOntoNoPattern) {
  charge_for_calls();
  for (const int period : {2, 30, 64}) {
    const auto profiler = on_stream(with_budget(0.01));
    const int calls = 3000 * period;
    for (int call = 0; call < calls; ++call) {
      const auto region = profiler->region("iteration");
      sleep(call % period == 0 ? 0.1 : 0.02);
    }
    const Region region = region_at(profiler->profile(), {"iteration"});
    const double true_ms = 0.02 * calls + 0.08 * 3000;
    EXPECT_LT(region.timed_calls, region.calls / 5);
    EXPECT_NEAR(region.host.total_ms, true_ms, region.host.error_ms);
    EXPECT_LT(region.host.error_ms, 0.2 * true_ms);
  }
}

TEST_F(BudgetTests, ASlowFirstCallIsNotScaledUp) {
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  for (int call = 0; call <= 10'000; ++call) {
    const auto region = profiler->region("step");
    sleep(call == 0 ? 200 : 0.01);
  }
  const Profile profile = profiler->profile();
  EXPECT_NEAR(region_at(profile, {"step"}).host.total_ms, 300, 1);
  EXPECT_NEAR(region_at(profile, {"step"}).device->total_ms, 300, 3);
  EXPECT_NEAR(region_at(profile, {"step"}).device->first_ms, 200, 0.01);
  EXPECT_TRUE(contains(printed(profile), "Total +/-"));
}

TEST_F(BudgetTests, LongAndRareRegionsAreAlwaysTimed) {
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  for (int round = 0; round < 50; ++round) {
    const auto long_region = profiler->region("long");
    busy_in(*profiler, "rare", 0.002);
    for (int call = 0; call < 2000; ++call) busy_in(*profiler, "short", 0.01);
    synchronize(*profiler);
  }
  const Profile profile = profiler->profile();
  EXPECT_EQ(region_at(profile, {"long"}).timed_calls, 50U);
  EXPECT_EQ(region_at(profile, {"long", "rare"}).timed_calls, 50U);
  EXPECT_LT(region_at(profile, {"long", "short"}).timed_calls, 2000U);
  EXPECT_NEAR(region_at(profile, {"long", "short"}).device->total_ms, 1000, 50);
}

TEST_F(BudgetTests, SkippedCallsStillKnowOfACapture) {
  charge_for_calls();
  const auto profiler = on_stream(with_budget(0.01));
  for (int call = 0; call < 2000; ++call) busy_in(*profiler, "step", 0.001);
  stream->set_capturing(true);
  for (int call = 0; call < 100; ++call) busy_in(*profiler, "step", 0.001);
  stream->set_capturing(false);
  EXPECT_EQ(region_at(profiler->profile(), {"step"}).calls, 2000U);
  EXPECT_EQ(region_at(profiler->profile(), {"step"}).captured_calls, 100U);
}

}  // namespace
}  // namespace laptime::test
