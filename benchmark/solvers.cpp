#include <omp.h>

#include <algorithm>

#include "solve.hpp"
#include "targets.hpp"

#if LAPTIME_HAS_EIGEN
#include <Eigen/IterativeLinearSolvers>
#endif

namespace laptime::bench {
namespace {

constexpr int large_iterations = 60;
constexpr int small_iterations = 50;

/// A short solve is taken off a long one, which leaves out set-up and allocation.
double iteration_ns(const std::function<double(int iterations)>& seconds_for) {
  constexpr int few = 2;
  return 1e9 * (seconds_for(few + large_iterations) - seconds_for(few)) / large_iterations;
}

double laptime_iteration_ns() {
  const CsrData matrix = poisson3d(100);
  return iteration_ns([&](int iterations) {
    FixedSolve solve(HostExecutor::create(), matrix, iterations);
    solve();
    return seconds_of(std::ref(solve));
  });
}

#if LAPTIME_HAS_EIGEN
double eigen_iteration_ns() {
  using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  CsrData data = poisson3d(100);
  const Matrix matrix =
      Eigen::Map<Matrix>(data.rows, data.columns, data.row_offsets.back(), data.row_offsets.data(),
                         data.column_indices.data(), data.values.data());
  Eigen::ConjugateGradient<Matrix, Eigen::Lower | Eigen::Upper> solver(matrix);
  const Eigen::VectorXd b = Eigen::VectorXd::Ones(data.rows);
  return iteration_ns([&](int iterations) {
    solver.setTolerance(0).setMaxIterations(iterations);
    Eigen::VectorXd x = solver.solve(b);
    return seconds_of([&] { x = solver.solve(b); });
  });
}
#endif

/// Percents need more care than separate benchmarks give: the same solve, on the same memory, is
/// run with and without profiling in turn. Each figure is from the run whose ratio is the median.
class SmallSolvePairs {
 public:
  double profiled_ns() { return measured().second; }
  double unprofiled_ns() { return measured().first; }

 private:
  std::pair<double, double> measured() {
    if (!pairs_.empty()) return pairs_[pairs_.size() / 2];
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1);
    FixedSolve solve(HostExecutor::create(), poisson2d(32), small_iterations);
    const auto small_iteration_ns = [&] {
      constexpr int solves = 20;
      return 1e9 * seconds_of([&] {
               for (int done = 0; done < solves; ++done) solve();
             }) /
             (solves * small_iterations);
    };
    for (int pair = 0; pair < 301; ++pair) {
      const double unprofiled = small_iteration_ns();
      solve.executor().enable_profiling(every_operation());
      pairs_.emplace_back(unprofiled, small_iteration_ns());
      solve.executor().disable_profiling();
    }
    omp_set_num_threads(threads);
    std::sort(pairs_.begin(), pairs_.end(), [](const auto& left, const auto& right) {
      return left.second / left.first < right.second / right.first;
    });
    return pairs_[pairs_.size() / 2];
  }

  std::vector<std::pair<double, double>> pairs_;
};

}  // namespace

void add_solver_benchmarks() {
  add_job("cg/large", laptime_iteration_ns, 5);
#if LAPTIME_HAS_EIGEN
  add_job("cg/eigen", eigen_iteration_ns, 5);
#endif
  add_target({"CG iteration, poisson3d:100 / Eigen's", "cg/large", "cg/eigen",
              Target::Bound::ratio_at_most, 1});

  const auto pairs = std::make_shared<SmallSolvePairs>();
  add_job(
      "cg/timed", [pairs] { return pairs->profiled_ns(); }, 1);
  add_job(
      "cg/timed/off", [pairs] { return pairs->unprofiled_ns(); }, 1);
  add_target({"CG iteration, poisson2d:32, all timed / unprofiled", "cg/timed", "cg/timed/off",
              Target::Bound::ratio_at_most, 1.1});
}

}  // namespace laptime::bench
