#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "solvers/analysis.hpp"
#include "solvers/krylov.hpp"

namespace laptime {
namespace {

using detail::Operations;
namespace kernel = detail::kernel;

constexpr int largest_restart = 10'000;

void check_iteration_limit(int limit) {
  if (limit < 0) throw InputError("the iteration limit must not be negative");
}

void check_problem(const Csr& matrix, const SolverOptions& options) {
  if (matrix.rows() != matrix.columns()) {
    throw InputError(fmt::format("the matrix is not square: it has {} rows and {} columns",
                                 matrix.rows(), matrix.columns()));
  }
  if (matrix.rows() == 0) throw InputError("the matrix has no rows");
  if (!std::isfinite(options.tolerance) || options.tolerance < 0) {
    throw InputError("the tolerance must be a finite number, not negative");
  }
  check_iteration_limit(options.max_iterations);
  if (options.restart < 1 || options.restart > largest_restart) {
    throw InputError(fmt::format("the restart length must be from 1 to {}", largest_restart));
  }
}

/// Resolves the automatic choices, and gives Jacobi's factors if it is to be used.
std::vector<double> analyse(const Csr& matrix, SolverOptions& options) {
  if (options.method != Method::automatic && options.preconditioner == Preconditioner::none)
    return {};
  const CsrData data = matrix.to_host();
  data.validate();
  std::vector<double> diagonal = detail::diagonal_of(data);
  if (options.method == Method::automatic) {
    const bool positive =
        std::all_of(diagonal.begin(), diagonal.end(), [](double d) { return d > 0; });
    const bool suits_cg = positive && detail::is_symmetric_within_rounding(data, diagonal);
    options.method = suits_cg ? Method::cg : Method::bicgstab;
  }
  for (double& entry : diagonal) entry = 1 / entry;
  const auto zero =
      std::find_if(diagonal.begin(), diagonal.end(), [](double d) { return std::isinf(d); });
  if (options.preconditioner == Preconditioner::automatic) {
    options.preconditioner = zero == diagonal.end() ? Preconditioner::jacobi : Preconditioner::none;
  }
  if (options.preconditioner == Preconditioner::none) return {};
  if (zero != diagonal.end()) {
    throw InputError(
        fmt::format("jacobi cannot be used: row {} (counting from 1) has a zero on the diagonal",
                    zero - diagonal.begin() + 1));
  }
  return diagonal;
}

std::unique_ptr<detail::KrylovMethod> make_method(const Operations& ops,
                                                  const SolverOptions& options, Index rows) {
  if (options.method == Method::cg) return detail::make_cg(ops);
  if (options.method == Method::bicgstab) return detail::make_bicgstab(ops);
  return detail::make_gmres(ops, static_cast<std::size_t>(std::min(options.restart, rows)));
}

/// |b|, also where its squares overflow or underflow. `scratch` may be overwritten.
double careful_norm(Operations& ops, const double* b, double* scratch) {
  const double squares = ops.reduce(kernel::Squares{b}).squares;
  if (std::isnan(squares) || (squares > 0x1p-900 && std::isfinite(squares)))
    return std::sqrt(squares);
  const double scale = std::isinf(squares) ? 0x1p-600 : 0x1p600;
  ops.update(kernel::Scale{scratch, scale, b});
  return std::sqrt(ops.reduce(kernel::Squares{scratch}).squares) / scale;
}

}  // namespace

struct Solver::State {
  State(const Csr& system, SolverOptions chosen)
      : matrix(system),
        options(std::move(chosen)),
        ops(system, analyse(system, options)),
        residual(ops.make_vector()),
        method(make_method(ops, options, system.rows())) {}

  double scaled_residual_norm(const Vector& b, const Vector& x, double scale) {
    const auto region = ops.region("residual");
    ops.multiply(x.data(), residual.data());
    ops.update(kernel::Residual{residual.data(), b.data(), scale});
    return std::sqrt(ops.reduce(kernel::Squares{residual.data()}).squares);
  }

  Csr matrix;
  SolverOptions options;
  Operations ops;
  Vector residual;
  std::unique_ptr<detail::KrylovMethod> method;
};

Solver::Solver(const Csr& matrix, SolverOptions options) {
  check_problem(matrix, options);
  const auto region = matrix.executor()->region("setup");
  state_ = std::make_unique<State>(matrix, std::move(options));
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

Method Solver::method() const noexcept { return state_->options.method; }

Preconditioner Solver::preconditioner() const noexcept { return state_->options.preconditioner; }

SolveResult Solver::solve(const Vector& b, Vector& x) {
  return solve(b, x, state_->options.max_iterations);
}

SolveResult Solver::solve(const Vector& b, Vector& x, int max_iterations) {
  State& state = *state_;
  Executor& executor = *state.matrix.executor();
  detail::check_operand("b", b, state.matrix.rows(), executor);
  detail::check_operand("x", x, state.matrix.rows(), executor);
  if (detail::overlap(b, x)) throw InputError("b and x must not share memory");
  check_iteration_limit(max_iterations);

  const auto region = executor.region("solve");
  const double b_norm = careful_norm(state.ops, b.data(), state.residual.data());
  if (!std::isfinite(b_norm))
    return {0, std::numeric_limits<double>::quiet_NaN(), StopReason::not_finite};
  if (b_norm == 0) {
    x.fill(0);
    return {0, 0, StopReason::converged};
  }
  const double scale = std::ldexp(1.0, -std::clamp(std::ilogb(b_norm), -1000, 1000));

  // A method's own residual drifts from the true one, so every stop is checked, and the method
  // restarted if it was wrong. A restart also cures a breakdown, unless it recurs at once.
  SolveResult result;
  detail::Cycle cycle{
      x.data(),       state.residual.data(), 0, b_norm * scale, 1 / scale, result.iterations,
      max_iterations, state.options};
  for (bool is_stuck = false;;) {
    cycle.r_norm = state.scaled_residual_norm(b, x, scale);
    result.relative_residual = cycle.r_norm / cycle.b_norm;
    if (cycle.meets_tolerance(cycle.r_norm))
      return {result.iterations, result.relative_residual, StopReason::converged};
    if (!std::isfinite(cycle.r_norm))
      return {result.iterations, result.relative_residual, StopReason::not_finite};
    if (is_stuck || result.iterations >= max_iterations) return result;
    const int iterations_before = result.iterations;
    if (const std::optional<StopReason> reason = state.method->run(state.ops, cycle)) {
      is_stuck = reason != StopReason::breakdown || result.iterations == iterations_before;
      if (is_stuck) result.reason = *reason;
    }
  }
}

const char* to_string(Method method) noexcept {
  constexpr std::array names{"auto", "cg", "bicgstab", "gmres"};
  return names[static_cast<std::size_t>(method)];
}

const char* to_string(Preconditioner preconditioner) noexcept {
  constexpr std::array names{"auto", "none", "jacobi"};
  return names[static_cast<std::size_t>(preconditioner)];
}

const char* to_string(StopReason reason) noexcept {
  constexpr std::array phrases{"converged", "reached the iteration limit",
                               "breakdown (a division by zero)", "a NaN or an infinity appeared"};
  return phrases[static_cast<std::size_t>(reason)];
}

}  // namespace laptime
