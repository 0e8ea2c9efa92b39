// Systems on which a plain Krylov loop misleads.

#include <algorithm>
#include <cfenv>
#include <cmath>

#include "core/systems.hpp"
#include "support/fixture.hpp"

namespace laptime::test {
namespace {

struct System {
  CsrData matrix;
  std::vector<double> b;
};

/// The second difference on `nodes` points, with b = ones.
System rod(Index nodes) {
  System system{{nodes, nodes, {0}, {}, {}}, std::vector<double>(nodes, 1)};
  CsrData& matrix = system.matrix;
  for (Index row = 0; row < nodes; ++row) {
    for (Index column = std::max(row - 1, 0); column <= std::min(row + 1, nodes - 1); ++column) {
      matrix.column_indices.push_back(column);
      matrix.values.push_back(column == row ? 2 : -1);
    }
    matrix.row_offsets.push_back(static_cast<Index>(matrix.values.size()));
  }
  return system;
}

/// Eleven nodes whose ends are held at 0 and 0.7, so that node i is at 0.07 i.
System held_by_penalty(double penalty) {
  System system = rod(11);
  system.matrix.values.front() = system.matrix.values.back() = 1 + penalty;
  system.b.assign(11, 0);
  system.b.back() = 0.7 * penalty;
  return system;
}

/// A singular Laplacian, and a b whose mean should be 0 but is 1e-7. No x leaves less than 3.5e-7.
System pure_neumann() {
  System system{poisson2d(20), {}};
  CsrData& matrix = system.matrix;
  for (Index row = 0; row < matrix.rows; ++row) {
    const Index begin = matrix.row_offsets[row];
    const Index end = matrix.row_offsets[row + 1];
    for (Index entry = begin; entry < end; ++entry) {
      if (matrix.column_indices[entry] == row) matrix.values[entry] = end - begin - 1;
    }
    system.b.push_back((row * 37 % 400 - 199.5) / 400 + 1e-7);
  }
  return system;
}

/// A rod with free ends and a load on the first node, which no x balances.
System floating_rod(Index nodes) {
  System system = rod(nodes);
  system.matrix.values.front() = system.matrix.values.back() = 1;
  std::fill(system.b.begin() + 1, system.b.end(), 0);
  return system;
}

System saddle_point() { return {dense({{2, -1, 1}, {-1, 2, 0}, {1, 0, 0}}), {0, 0, 1}}; }

double relative_residual(const System& system, const std::vector<double>& x) {
  const CsrData& matrix = system.matrix;
  double squares = 0;
  double b_squares = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    double r = system.b[row];
    for (Index entry = matrix.row_offsets[row]; entry < matrix.row_offsets[row + 1]; ++entry)
      r -= matrix.values[entry] * x[matrix.column_indices[entry]];
    squares += r * r;
    b_squares += system.b[row] * system.b[row];
  }
  return std::sqrt(squares / b_squares);
}

class HardSolveTests : public BackendTest {
 protected:
  struct Solved : SolveResult {
    std::vector<double> x;
    std::vector<double> estimates;
    Profile profile;
  };

  Solved solve(const System& system, SolverOptions options) {
    ProfilingOptions profiling;
    profiling.operations = true;
    const auto executor = create_profiled(profiling);
    std::vector<double> estimates;
    options.on_iteration = [&](int, double estimate) { estimates.push_back(estimate); };
    Vector x(executor, system.b.size());
    const SolveResult result =
        Solver(Csr(executor, system.matrix), options).solve(Vector(executor, system.b), x);
    return {result, x.to_host(), estimates, executor->profile()};
  }
};

TEST_P(HardSolveTests, PenaltyRowsDoNotHideTheOthers) {
  for (const double penalty : {1e9, 1e30, 1e200}) {
    for (const Method method : methods) {
      for (const Preconditioner preconditioner : {Preconditioner::jacobi, Preconditioner::none}) {
        if (penalty > 1e100 && preconditioner == Preconditioner::none) continue;
        SCOPED_TRACE(testing::Message()
                     << penalty << ' ' << to_string(method) << ' ' << to_string(preconditioner));
        const Solved solved = solve(held_by_penalty(penalty), options_for(method, preconditioner));
        EXPECT_TRUE(solved.converged());
        EXPECT_EQ(solved.rows_scaled_after, 1);
        EXPECT_LE(solved.relative_residual, 1e-8);
        EXPECT_LE(solved.row_scaled_residual, 1e-7);
        for (int node = 0; node < 11; ++node) EXPECT_NEAR(solved.x[node], 0.07 * node, 1e-6);
      }
    }
  }
}

TEST_P(HardSolveTests, OnlyThePenaltyRowsSolvedIsNotConverged) {
  SolverOptions options;
  options.max_iterations = 1;
  const Solved solved = solve(held_by_penalty(1e30), options);
  EXPECT_EQ(solved.reason, StopReason::iteration_limit);
  EXPECT_LE(solved.relative_residual, 1e-8);
  EXPECT_NEAR(solved.row_scaled_residual, 0.5, 1e-9);
}

TEST_P(HardSolveTests, APenaltyDoesNotHideAnEmptyRowThatCannotBeMet) {
  const CsrData matrix = dense({{1e30, 0, 0}, {0, 1, 0}, {0, 0, 0}});
  EXPECT_FALSE(solve({matrix, {1e30, 1, 5}}, SolverOptions{}).converged());
  EXPECT_TRUE(solve({matrix, {1e30, 1, 0}}, SolverOptions{}).converged());
}

TEST_P(HardSolveTests, AnXThatRunsAwayIsNotExcusedByRounding) {
  System system = floating_rod(10);
  CsrData& matrix = system.matrix;
  matrix.rows = matrix.columns = 11;
  matrix.column_indices.push_back(10);
  matrix.values.push_back(1e30);
  matrix.row_offsets.push_back(matrix.row_offsets.back() + 1);
  system.b.push_back(1e30);
  for (const Method method : {Method::automatic, Method::gmres})
    EXPECT_FALSE(solve(system, options_for(method)).converged());
}

TEST_P(HardSolveTests, UnevenRowsMayLagBehindButNotBehindAPenalty) {
  const auto start_near_solution = [&](double large) {
    const auto executor = create();
    Vector x(executor, std::vector{1.0, 1 + 1e-6});
    return Solver(Csr(executor, dense({{large, 0}, {0, 1}})))
        .solve(Vector(executor, std::vector{large, 1.0}), x);
  };
  const SolveResult uneven = start_near_solution(1e3);
  EXPECT_TRUE(uneven.converged());
  EXPECT_EQ(uneven.iterations, 0);
  EXPECT_GT(uneven.row_scaled_residual, 1e-7);
  EXPECT_LT(start_near_solution(1e9).row_scaled_residual, 1e-7);
}

TEST_P(HardSolveTests, GmresMayLeaveAPlateau) {
  const System system{dense({{6, -3, 1, 4, 4, -3, 3, 4},
                             {1, 5, 0, -2, -2, -2, 1, 3},
                             {-3, -3, 5, -2, 1, 2, 4, 0},
                             {-2, 3, 3, 3, -2, -3, -3, -2},
                             {4, 4, 2, 1, 6, 0, 0, 2},
                             {-4, -2, -4, 3, 4, 6, -1, 4},
                             {1, 1, 2, 3, 4, -3, 3, 3},
                             {-3, -2, 0, -3, -3, -3, -2, 5}}),
                      std::vector<double>(8, 1)};
  SolverOptions options = options_for(Method::gmres, Preconditioner::jacobi);
  options.restart = 3;
  const Solved solved = solve(system, options);
  EXPECT_TRUE(solved.converged());
  EXPECT_GT(solved.estimates.at(500), 0.999 * solved.estimates.at(330));
}

TEST_P(HardSolveTests, WithoutAToleranceTheEstimateNeverUnderflows) {
  SolverOptions options = options_for(Method::cg);
  options.tolerance = 0;
  options.max_iterations = 600;
  const Solved solved = solve({poisson2d(7), std::vector<double>(49, 0.1)}, options);
  EXPECT_EQ(solved.reason, StopReason::iteration_limit);
  EXPECT_GT(*std::min_element(solved.estimates.begin(), solved.estimates.end()), 1e-130);
  EXPECT_LT(solved.relative_residual, 1e-14);
}

TEST_P(HardSolveTests, TheBestIterateDoesNotGrowForNoGain) {
  const Solved solved = solve(floating_rod(3), {});
  EXPECT_FALSE(solved.converged());
  for (const double value : solved.x) EXPECT_LT(std::abs(value), 1e3);
}

TEST_P(HardSolveTests, AHopelessSolveStopsEarlyWithItsBestIterate) {
  const System system = pure_neumann();
  for (const Method method : {Method::automatic, Method::cg, Method::bicgstab, Method::gmres}) {
    SCOPED_TRACE(to_string(method));
    const Solved solved = solve(system, options_for(method));
    EXPECT_TRUE(solved.reason == StopReason::diverged || solved.reason == StopReason::stagnated)
        << to_string(solved.reason);
    // GMRES creeps on here, which it takes long to tell from a plateau that it will leave.
    EXPECT_LT(solved.iterations, method == Method::gmres ? 9500 : 7000);
    EXPECT_LT(solved.relative_residual, 5e-6);
    EXPECT_NEAR(solved.relative_residual / relative_residual(system, solved.x), 1, 1e-3);
  }
  EXPECT_EQ(solve(system, options_for(Method::cg)).reason, StopReason::diverged);
  EXPECT_EQ(solve(system, options_for(Method::gmres)).reason, StopReason::stagnated);
}

TEST_P(HardSolveTests, ASolveThatNeverImprovesGivesBackItsStart) {
  const System system{dense({{1e-40, 1}, {-1, 1e-40}}), {1, 0}};
  const Solved solved = solve(system, options_for(Method::cg, Preconditioner::none));
  EXPECT_EQ(solved.reason, StopReason::diverged);
  EXPECT_EQ(solved.x, (std::vector{0.0, 0.0}));
  EXPECT_EQ(solved.relative_residual, 1);
}

TEST_P(HardSolveTests, AResidualMayRiseAndStayHighForLong) {
  const Solved solved = solve(rod(1400), {});
  EXPECT_GT(solved.estimates.at(0), 20);
  EXPECT_GT(solved.estimates.at(650), 1);
  EXPECT_TRUE(solved.converged());
  EXPECT_FALSE(solved.fallback);
}

TEST_P(HardSolveTests, AResidualMaySurgeAndComeBack) {
  System system = rod(2000);
  system.matrix.values.front() = system.matrix.values.back() = 1e30;
  const Solved solved = solve(system, options_for(Method::cg, Preconditioner::none));
  EXPECT_GT(*std::max_element(solved.estimates.begin(), solved.estimates.end()), 1e9);
  EXPECT_GT(solved.iterations, 1100);
  EXPECT_TRUE(solved.converged());
}

TEST_P(HardSolveTests, TheIterationLimitGivesTheLastIterateNotTheBest) {
  SolverOptions options;
  options.max_iterations = 5;
  const Solved solved = solve(rod(1000), options);
  EXPECT_EQ(solved.reason, StopReason::iteration_limit);
  EXPECT_NEAR(relative_residual(rod(1000), solved.x), solved.estimates.back(), 1e-9);
  EXPECT_GT(solved.relative_residual, 20);
}

TEST_P(HardSolveTests, RoundingStopsASolveUnlessTheToleranceIsZero) {
  const System system{poisson2d(7), std::vector<double>(49, 0.1)};
  for (const Method method : methods) {
    SCOPED_TRACE(to_string(method));
    SolverOptions options = options_for(method);
    options.tolerance = 1e-19;
    const Solved stagnant = solve(system, options);
    EXPECT_EQ(stagnant.reason, StopReason::stagnated);
    EXPECT_LT(stagnant.relative_residual, 1e-14);
    options.tolerance = 0;
    options.max_iterations = stagnant.iterations + 100;
    const Solved endless = solve(system, options);
    EXPECT_EQ(endless.reason, StopReason::iteration_limit);
    EXPECT_EQ(endless.iterations, options.max_iterations);
  }
}

TEST_P(HardSolveTests, OnlyTheAutomaticMethodFallsBack) {
  const Solved solved = solve(saddle_point(), {});
  EXPECT_TRUE(solved.converged());
  ASSERT_TRUE(solved.fallback);
  EXPECT_EQ(solved.fallback->reason, StopReason::breakdown);
  EXPECT_EQ(solved.fallback->iterations, 1);
  EXPECT_LE(relative_residual(saddle_point(), solved.x), 1e-8);

  const Solved named = solve(saddle_point(), options_for(Method::bicgstab));
  EXPECT_EQ(named.reason, StopReason::breakdown);
  EXPECT_FALSE(named.fallback);
  EXPECT_TRUE(solve({dense({{0, 1}, {-1, 0}}), {1, 1}}, {}).converged());
}

TEST_P(HardSolveTests, EverySolveStartsAfresh) {
  const auto executor = create();
  const System system = held_by_penalty(1e30);
  Solver solver(Csr(executor, system.matrix));
  Vector x(executor, 11);
  EXPECT_TRUE(solver.solve(Vector(executor, system.b), x).rows_scaled_after);
  x.fill(0);
  const SolveResult loaded = solver.solve(Vector(executor, 11, 1.0), x);
  EXPECT_TRUE(loaded.converged());
  EXPECT_FALSE(loaded.rows_scaled_after);
}

TEST_P(HardSolveTests, TheResultAndTheProfileCountTheSameIterations) {
  for (const System& system : {saddle_point(), System{dense({{0, 0}, {0, 0}}), {1, 1}}}) {
    for (const Method method : {Method::automatic, Method::cg, Method::bicgstab, Method::gmres}) {
      const Solved solved = solve(system, options_for(method));
      EXPECT_EQ(region_at(solved.profile, {"solve", "iteration"}).calls, solved.iterations);
      EXPECT_EQ(solved.estimates.size(), solved.iterations);
    }
  }
}

TEST_P(HardSolveTests, AHealthyIterationPaysForNoSafeguard) {
  const Solved solved = solve({poisson2d(40), std::vector<double>(1600, 1)}, {});
  const Region iteration = region_at(solved.profile, {"solve", "iteration"});
  std::string names;
  for (const Region& child : iteration.children) names += child.name + ' ';
  EXPECT_EQ(names, "spmv dot axpy preconditioner direction copy ");
  EXPECT_EQ(region_at(solved.profile, {"solve", "iteration", "dot"}).calls, 2 * iteration.calls);
  EXPECT_LE(region_at(solved.profile, {"solve", "iteration", "copy"}).calls, 27U);
}

TEST_P(HardSolveTests, EachPartOfTheSetUpIsARegion) {
  std::string names;
  for (const Region& part : region_at(solve(rod(5), {}).profile, {"setup"}).children)
    names += part.name + ", ";
  EXPECT_EQ(
      names,
      "host copy, validation, diagonal, symmetry, release, jacobi, work vectors, row weights, ");
}

#ifdef __GLIBC__
TEST_P(HardSolveTests, AProgramThatTrapsGetsNoSignalAndKeepsItsTraps) {
  if (GetParam().is_simulated) GTEST_SKIP() << "its kernels run on the caller's thread";
  constexpr int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
  const auto executor = create();
  // The last is large enough for several threads, and its squares overflow.
  const std::vector<System> systems{saddle_point(),
                                    pure_neumann(),
                                    {dense({{0, 0}, {0, 0}}), {1, 1}},
                                    {dense({{1, NAN}, {0, 1}}), {1, 1}},
                                    {poisson2d(150), std::vector<double>(22'500, 1e200)}};
  SolverOptions options;
  options.max_iterations = 200;
  int calls_without_traps = 0;
  options.on_iteration = [&](int, double) {
    calls_without_traps += fegetexcept() == traps ? 0 : 1;
  };
  std::feclearexcept(FE_ALL_EXCEPT);
  if (feenableexcept(traps) == -1) GTEST_SKIP() << "this processor cannot trap";
  for (const System& system : systems) {
    Vector x(executor, system.b.size());
    Solver(Csr(executor, system.matrix), options).solve(Vector(executor, system.b), x);
  }
  EXPECT_EQ(fedisableexcept(traps), traps);
  EXPECT_EQ(std::fetestexcept(traps), 0);
  EXPECT_EQ(calls_without_traps, 0);
}
#endif

LAPTIME_INSTANTIATE(HardSolveTests, backends());

}  // namespace
}  // namespace laptime::test
