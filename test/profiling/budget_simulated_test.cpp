// The budget on the real solvers. The sampler itself is tested in virtual/budget_test.cpp.

#include <laptime/laptime.hpp>

#include "simulated/fixture.hpp"
#include "support/region_pairs.hpp"

namespace laptime::test {
namespace {

class SimulatedBudgetTests : public SimulatedTest {
 protected:
  struct Run {
    double ms;
    Profile profile;
  };

  static ProfilingOptions with_budget(double budget) {
    ProfilingOptions options;
    options.operations = true;
    options.overhead_budget = budget;
    return options;
  }

  Run solve(const std::optional<ProfilingOptions>& options) {
    const auto executor = create();
    SolverOptions settings;
    settings.tolerance = 1e-12;
    Solver solver(Csr(executor, poisson2d(12)), settings);
    const Vector b(executor, 144, 1.0);
    Vector x(executor, 144);
    if (options) executor->enable_profiling(*options);
    const simulated::Nanoseconds begin = simulated::now();
    for (int repeat = 0; repeat < 250; ++repeat) {
      x.fill(0);
      solver.solve(b, x);
    }
    const double ms = 1e-6 * static_cast<double>(simulated::now() - begin);
    return {ms, executor->profile()};
  }

  /// A run whose events are free is the unprofiled run, with every call timed. What a region takes
  /// in it is the host's time when launches are the limit, and else the device's.
  void expect_within_budget(bool host_is_the_limit) {
    runtime().costs.launch = 4000;
    const double unprofiled_ms = solve(std::nullopt).ms;
    const Run truth = solve(with_budget(0));
    ASSERT_NEAR(truth.ms, unprofiled_ms, 1e-6);
    charge_for_calls();
    const Run sampled = solve(with_budget(0.01));
    EXPECT_LE(sampled.ms, 1.01 * unprofiled_ms);
    int major_regions = 0;
    for_each_pair(truth.profile.executors[0].regions, sampled.profile.executors[0].regions,
                  [&](const Region& exact, const Region& estimate) {
                    EXPECT_EQ(std::tie(estimate.calls, estimate.bytes, estimate.flops),
                              std::tie(exact.calls, exact.bytes, exact.flops));
                    double children_ms = 0;
                    for (const Region& child : estimate.children)
                      children_ms += child.device->total_ms;
                    EXPECT_LE(children_ms, estimate.device->total_ms * (1 + 1e-9));
                    const double true_ms =
                        host_is_the_limit ? exact.host.total_ms : exact.device->total_ms;
                    if (true_ms < 0.05 * unprofiled_ms) return;
                    ++major_regions;
                    EXPECT_NEAR(estimate.device->total_ms / true_ms, 1, 0.1);
                    EXPECT_NEAR(estimate.device->total_ms, exact.device->total_ms,
                                estimate.device->error_ms + 0.01 * unprofiled_ms);
                  });
    EXPECT_GE(major_regions, 7);
  }
};

TEST_P(SimulatedBudgetTests, ALaunchBoundSolveStaysWithinTheBudget) { expect_within_budget(true); }

TEST_P(SimulatedBudgetTests, ADeviceBoundSolveStaysWithinTheBudget) {
  runtime().costs.bytes_per_ns = 0.1;
  expect_within_budget(false);
}

LAPTIME_INSTANTIATE(SimulatedBudgetTests, backends());

}  // namespace
}  // namespace laptime::test
