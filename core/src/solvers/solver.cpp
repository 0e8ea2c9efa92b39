#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "model/caller_state.hpp"
#include "solvers/analysis.hpp"
#include "solvers/solve.hpp"

namespace laptime {
namespace {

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

/// Turns the diagonal into Jacobi's factors, or gives none if Jacobi is not to be used.
std::vector<double> jacobi_factors(std::vector<double> diagonal, Preconditioner& preconditioner) {
  if (preconditioner == Preconditioner::none) return {};
  for (double& entry : diagonal) entry = 1 / entry;
  const auto zero =
      std::find_if(diagonal.begin(), diagonal.end(), [](double d) { return std::isinf(d); });
  if (zero == diagonal.end()) {
    preconditioner = Preconditioner::jacobi;
    return diagonal;
  }
  if (preconditioner == Preconditioner::jacobi) {
    throw InputError(
        fmt::format("jacobi cannot be used: row {} (counting from 1) has a zero on the diagonal",
                    zero - diagonal.begin() + 1));
  }
  preconditioner = Preconditioner::none;
  return {};
}

/// Resolves the automatic choices, and gives Jacobi's factors if it is to be used.
std::vector<double> analyse(const Csr& matrix, SolverOptions& options) {
  if (options.method != Method::automatic && options.preconditioner == Preconditioner::none)
    return {};
  const auto step = [&](const char* name, const auto& work) {
    const auto region = matrix.executor()->profiler().uncapturable_operation(name);
    return work();
  };
  CsrData data = step("host copy", [&] { return matrix.to_host(); });
  step("validation", [&] { data.validate(); });
  std::vector<double> diagonal = step("diagonal", [&] { return detail::diagonal_of(data); });
  if (options.method == Method::automatic) {
    const bool suits_cg = step("symmetry", [&] {
      return std::all_of(diagonal.begin(), diagonal.end(), [](double d) { return d > 0; }) &&
             detail::is_symmetric_within_rounding(data, diagonal);
    });
    options.method = suits_cg ? Method::cg : Method::bicgstab;
  }
  step("release", [&] { data = {}; });
  return step("jacobi",
              [&] { return jacobi_factors(std::move(diagonal), options.preconditioner); });
}

}  // namespace

struct Solver::State : detail::Workspace {
  using Workspace::Workspace;
};

Solver::Solver(const Csr& matrix, SolverOptions options) {
  Executor& executor = *matrix.executor();
  if (executor.kind() == ExecutorKind::host) detail::host::start_threads(matrix.storage());
  const detail::KeptCallerState kept;
  check_problem(matrix, options);
  const auto region = executor.region("setup");
  const bool may_fall_back = options.method == Method::automatic;
  {
    const std::vector<double> factors = analyse(matrix, options);
    const auto allocation = executor.profiler().uncapturable_operation("work vectors");
    state_ = std::make_unique<State>(matrix, std::move(options), factors, may_fall_back);
  }
  state_->ops.weigh_rows();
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
  return detail::run_solve(state, b, x, max_iterations);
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
  constexpr std::array phrases{"converged",
                               "reached the iteration limit",
                               "breakdown (a division by zero)",
                               "a NaN or an infinity appeared",
                               "diverged",
                               "stagnated"};
  return phrases[static_cast<std::size_t>(reason)];
}

}  // namespace laptime
