#include <cmath>
#include <laptime/laptime.hpp>

#include "core/systems.hpp"
#include "support/fixture.hpp"

namespace laptime::test {
namespace {

/// Diffusion with a drift, and a diagonal that varies.
CsrData unsymmetric(Index side) {
  CsrData matrix = poisson2d(side);
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index entry = matrix.row_offsets[row]; entry < matrix.row_offsets[row + 1]; ++entry) {
      if (matrix.column_indices[entry] == row + 1) matrix.values[entry] = -0.5;
      if (matrix.column_indices[entry] == row) matrix.values[entry] += row % 7;
    }
  }
  return matrix;
}

/// |b - Ax| / |b| for a constant b, by code that shares nothing with the solvers.
double true_residual(const CsrData& matrix, double b, const std::vector<double>& x) {
  long double squares = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    long double product = 0;
    for (Index entry = matrix.row_offsets[row]; entry < matrix.row_offsets[row + 1]; ++entry) {
      product +=
          matrix.values[entry] * static_cast<long double>(x[matrix.column_indices[entry]] / b);
    }
    squares += (1 - product) * (1 - product);
  }
  return static_cast<double>(std::sqrt(squares / matrix.rows));
}

class SolverTests : public BackendTest {
 protected:
  struct Solved : SolveResult {
    std::vector<double> x;
  };

  Solved solve(const CsrData& data, const SolverOptions& options, double b = 1) {
    const auto executor = create();
    const auto size = static_cast<std::size_t>(data.rows);
    Vector x(executor, size);
    const SolveResult result =
        Solver(Csr(executor, data), options).solve(Vector(executor, size, b), x);
    return {result, x.to_host()};
  }
};

TEST_P(SolverTests, EveryMethodConvergesToTheResidualItReports) {
  for (const Method method : methods) {
    for (const Preconditioner preconditioner : {Preconditioner::none, Preconditioner::jacobi}) {
      SCOPED_TRACE(std::string(to_string(method)) + ' ' + to_string(preconditioner));
      const CsrData matrix = method == Method::cg ? poisson3d(9) : unsymmetric(23);
      SolverOptions options = options_for(method, preconditioner);
      options.restart = 7;
      const Solved solved = solve(matrix, options);
      EXPECT_TRUE(solved.converged());
      EXPECT_GT(solved.iterations, 7);
      EXPECT_LT(solved.iterations, 80);
      EXPECT_LE(solved.relative_residual, 1e-8);
      EXPECT_NEAR(solved.relative_residual, true_residual(matrix, 1, solved.x), 1e-13);
    }
  }
}

TEST_P(SolverTests, ReductionsCoverMoreEntriesThanThereAreThreads) {
  SolverOptions options;
  options.max_iterations = 2;
  const CsrData matrix = poisson2d(523);
  const Solved solved = solve(matrix, options);
  EXPECT_EQ(solved.reason, StopReason::iteration_limit);
  EXPECT_EQ(solved.iterations, 2);
  EXPECT_NEAR(solved.relative_residual, true_residual(matrix, 1, solved.x), 1e-10);
}

TEST_P(SolverTests, TheScaleOfBDoesNotMatter) {
  for (const Method method : methods) {
    for (const double b : {1e-200, 1e200}) {
      const Solved solved = solve(poisson2d(6), options_for(method), b);
      EXPECT_TRUE(solved.converged());
      EXPECT_LE(true_residual(poisson2d(6), b, solved.x), 1e-8);
    }
  }
  const Solved zero = solve(poisson2d(2), {}, 0);
  EXPECT_TRUE(zero.converged());
  EXPECT_EQ(zero.x, std::vector<double>(4, 0.0));
}

TEST_P(SolverTests, AnExactFirstStepIsNoBreakdown) {
  for (const Method method : methods) {
    const Solved solved = solve(dense({{2, 0}, {0, 4}}), options_for(method));
    EXPECT_TRUE(solved.converged());
    EXPECT_EQ(solved.iterations, 1);
  }
}

TEST_P(SolverTests, FailuresAreReportedAsWhatTheyAre) {
  for (const Method method : methods) {
    EXPECT_EQ(solve(dense({{0, 0}, {0, 0}}), options_for(method)).reason, StopReason::breakdown);
    EXPECT_EQ(solve(dense({{1, NAN}, {0, 1}}), options_for(method)).reason, StopReason::not_finite);
    EXPECT_EQ(solve(poisson2d(3), options_for(method), INFINITY).reason, StopReason::not_finite);
  }
  EXPECT_EQ(solve(dense({{0, 1}, {-1, 0}}), options_for(Method::bicgstab)).reason,
            StopReason::breakdown);
}

TEST_P(SolverTests, AToleranceBelowRoundingIsNotCalledMet) {
  SolverOptions options;
  options.tolerance = 1e-19;
  options.max_iterations = 300;
  double best_estimate = 1;
  options.on_iteration = [&](int, double residual) {
    best_estimate = std::min(best_estimate, residual);
  };
  const Solved solved = solve(poisson2d(11), options);
  EXPECT_LE(best_estimate, 1e-19);
  EXPECT_EQ(solved.reason, StopReason::iteration_limit);
  EXPECT_GT(solved.relative_residual, 1e-19);
}

TEST_P(SolverTests, AutomaticChoices) {
  const auto choice = [&](const CsrData& matrix) {
    const Solver solver(Csr(create(), matrix));
    return std::string(to_string(solver.method())) + ' ' + to_string(solver.preconditioner());
  };
  EXPECT_EQ(choice(dense({{2, 1}, {1 + 4e-16, 2}})), "cg jacobi");
  EXPECT_EQ(choice(dense({{2, 1}, {1.001, 2}})), "bicgstab jacobi");
  EXPECT_EQ(choice(dense({{2, 1}, {0, 2}})), "bicgstab jacobi");
  EXPECT_EQ(choice(dense({{2, 1}, {1, -2}})), "bicgstab jacobi");
  EXPECT_EQ(choice(dense({{2, 1}, {1, 0}})), "bicgstab none");
}

TEST_P(SolverTests, BadProblemsAreRefused) {
  const auto executor = create();
  EXPECT_TRUE(throws<InputError>(
      [&] {
        solve(dense({{2, 1}, {1, 0}}), options_for(Method::gmres, Preconditioner::jacobi));
      },
      "row 2"));
  EXPECT_TRUE(throws<InputError>([&] { solve(dense({{1, 2}}), {}); }, "not square"));
  EXPECT_TRUE(throws<InputError>(
      [&] {
        Csr(executor, CsrData{1, 1, {0, 1}, {1}, {1.0}});
      },
      "column index 1"));
  EXPECT_TRUE(throws<InputError>([] { poisson3d(1000); }, "limit"));
  Solver solver(Csr(executor, poisson2d(2)));
  Vector x(executor, 4);
  EXPECT_TRUE(throws<InputError>([&] { solver.solve(Vector(executor, 3), x); }, "3 entries"));
  EXPECT_TRUE(
      throws<InputError>([&] { solver.solve(Vector(create(), 4), x); }, "another executor"));
  EXPECT_TRUE(throws<InputError>([&] { solver.solve(x, x); }, "share memory"));
  EXPECT_THROW(Vector(executor, std::size_t{1} << 60), DeviceError);
}

TEST_P(SolverTests, ViewsWorkOnTheUsersMemoryAndASolveStartsFromX) {
  const auto executor = create();
  const CsrData data = dense({{4, 1}, {1, 3}});
  const Array<Index> offsets(executor, data.row_offsets);
  const Array<Index> columns(executor, data.column_indices);
  const Array<double> values(executor, data.values);
  const Csr matrix = Csr::view(executor, 2, 2, 4, offsets.data(), columns.data(), values.data());
  Vector users(executor, 2);
  Vector b = Vector::view(executor, users.data(), 2);
  Vector x(executor, {1.0, 2.0});
  matrix.apply(x, b);
  EXPECT_EQ(users.clone().to_host(), (std::vector{6.0, 7.0}));
  EXPECT_EQ(Solver(matrix).solve(b, x).iterations, 0);
}

TEST_P(SolverTests, ASolveAllocatesNothing) {
  if (is_gpu() && !GetParam().is_simulated) GTEST_SKIP() << "counted on the simulated runtime";
  const auto executor = create();
  const Vector b(executor, 400, 1.0);
  Vector x(executor, 400);
  for (const Method method : methods) {
    Solver solver(Csr(executor, poisson2d(20)), options_for(method));
    solver.solve(b, x, 1);
    x.fill(0);
    EXPECT_EQ(allocations_during([&] { solver.solve(b, x); }), 0U);
  }
}

TEST_P(SolverTests, ByDefaultOnlySetupAndSolveAreRegions) {
  const auto executor = create_profiled();
  Solver solver(Csr(executor, poisson2d(8)));
  const Vector b(executor, 64, 1.0);
  Vector x(executor, 64);
  forget_delay();
  executor->start_timer();
  solver.solve(b, x);
  executor->stop_timer();
  const std::vector<Region> regions = executor->profile().executors[0].regions;
  ASSERT_EQ(regions.size(), 2U);
  EXPECT_EQ(regions[0].name + ' ' + regions[1].name, "setup solve");
  EXPECT_TRUE(regions[0].children.empty() && regions[1].children.empty());
  EXPECT_GT(work_times(regions[1]).total_ms, 0);
  EXPECT_TRUE(took(executor->get_time_ms(), work_times(regions[1]).total_ms));
}

TEST_P(SolverTests, OperationsShowTheirModelledWork) {
  ProfilingOptions options;
  options.operations = true;
  const auto executor = create_profiled(options);
  const Csr matrix(executor, poisson2d(10));
  Vector x(executor, 100);
  const double steps = Solver(matrix).solve(Vector(executor, 100, 1.0), x).iterations;
  executor->synchronize();
  const Profile profile = executor->profile();
  const auto operation = [&](const char* name) {
    return region_at(profile, {"solve", "iteration", name});
  };
  EXPECT_EQ(region_at(profile, {"solve", "iteration"}).calls, steps);
  EXPECT_EQ(operation("spmv").bytes, steps * (460 * 12 + 101 * 4 + 200 * 8));
  EXPECT_EQ(operation("spmv").flops, steps * 460 * 2);
  EXPECT_EQ(operation("axpy").bytes, steps * 100 * 48);
  EXPECT_EQ(operation("preconditioner").bytes, steps * 100 * 24);
  EXPECT_EQ(operation("dot").flops, steps * 100 * 6);
  EXPECT_EQ(operation("dot").wait_ms > 0, is_gpu());
  EXPECT_EQ(profile.find({"solve", "iteration", "dot", "copy to host"}) != nullptr, is_gpu());
  EXPECT_EQ(profile.find({"wait"}) != nullptr, is_gpu());
  EXPECT_EQ(region_at(profile, {"copy to device"}).bytes, 460 * 12 + 101 * 4);
}

LAPTIME_INSTANTIATE(SolverTests, backends());

}  // namespace
}  // namespace laptime::test
