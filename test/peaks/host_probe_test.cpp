#include <laptime/laptime.hpp>
#include <numeric>

#include "probes/host_probes.hpp"
#include "probes/steadiness.hpp"
#include "probes/vector_units.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

TEST(HostProbeTests, EveryVectorUnitDoesTheWorkThatIsCounted) {
  using detail::host::VectorUnit;
  constexpr std::size_t size = 2 * VectorUnit::array_step;
  ASSERT_FALSE(detail::host::vector_units().empty());
  for (const VectorUnit& unit : detail::host::vector_units()) {
    const double doubles_in_registers = unit.fp64_multiply_adds() / VectorUnit::rounds;
    EXPECT_GE(doubles_in_registers, 24) << unit.name;
    EXPECT_EQ(doubles_in_registers, static_cast<int>(doubles_in_registers)) << unit.name;
    EXPECT_EQ(unit.fp32_multiply_adds(), 2 * unit.fp64_multiply_adds()) << unit.name;
    alignas(64) double left[size]{};
    alignas(64) double right[size];
    std::iota(right, right + size, 1.0);
    unit.update(left, right, size);
    EXPECT_EQ(unit.dot(left, right, size), 128.0 * 129 * 257 / 6) << unit.name;
  }
}

#if defined(__x86_64__)
TEST(HostProbeTests, TheWidestUnitOfThisProcessorIsChosen) {
  const std::string features = detail::host::processor_model();
  const auto has = [&](const char* feature) { return features.find(feature) != std::string::npos; };
  EXPECT_STREQ(detail::host::vector_units().front().name, has(" avx512f ") ? "avx512"
                                                          : has(" fma ")   ? "fma"
                                                          : has(" avx ")   ? "avx"
                                                                           : "sse2");
}
#endif

TEST(HostProbeTests, PeaksAreMeasuredForTheThreadsAskedForAndKept) {
  const auto executor = HostExecutor::create();
  const HardwareLimits limits = measure_peaks(*executor, 1);
  EXPECT_EQ(limits.gflops.threads, 1);
  for (const double peak : {limits.gflops.fp64, limits.gflops.fp32, limits.bandwidth_gbs}) {
    EXPECT_GT(peak, 0.01);
    EXPECT_LT(peak, 2000);
  }
  EXPECT_EQ(limits.cache_gbs > 0, detail::host::second_level_bytes_per_cpu() > 0);
  executor->measure_bandwidth();
  EXPECT_EQ(executor->profile().executors[0].hardware.gflops.fp64, limits.gflops.fp64);
  EXPECT_THROW(measure_peaks(*executor, -1), InputError);
}

TEST(HostProbeTests, ScatteredOrDisturbedRepetitionsAreUnsteady) {
  HardwareLimits limits;
  detail::set_bandwidth(limits, {30, 11, 48});
  EXPECT_EQ(limits.bandwidth_gbs, 48);
  EXPECT_EQ(limits.unsteady_low_gbs, 11);
  detail::set_bandwidth(limits, {44, 48, 41});
  EXPECT_EQ(limits.unsteady_low_gbs, 0);
  detail::set_bandwidth(limits, {24, 23}, true);
  EXPECT_EQ(limits.unsteady_low_gbs, 23);
}

TEST(HostProbeTests, OwnOperationsAreInDoublePrecisionAndSmallOnesOnOneThread) {
  const auto executor = HostExecutor::create();
  ProfilingOptions options;
  options.operations = true;
  executor->enable_profiling(options);
  const Csr matrix(executor, poisson2d(8));
  Vector x(executor, 64);
  Solver(matrix).solve(Vector(executor, std::vector<double>(64, 1)), x);
  const Region iteration = region_at(executor->profile(), {"solve", "iteration"});
  ASSERT_FALSE(iteration.children.empty());
  for (const Region& operation : iteration.children) {
    EXPECT_TRUE(operation.flops == 0 || operation.precision == "fp64") << operation.name;
  }
  EXPECT_EQ(host_solver_threads(5000), 1);
  EXPECT_EQ(host_solver_threads(1'000'000'000), detail::host::default_threads());
}

}  // namespace
}  // namespace laptime::test
