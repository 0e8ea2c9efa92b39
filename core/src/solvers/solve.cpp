#include "solvers/solve.hpp"

#include <algorithm>

#include "solvers/suspended_traps.hpp"
#include "solvers/watch.hpp"

namespace laptime::detail {
namespace {

/// The row-scaled residual may be this many times the tolerance. Rows that differ less than that in
/// size can then never delay a solve.
constexpr double row_scaled_slack = 10;

/// Rounding x alone leaves a row-scaled residual of up to about this times |x|.
constexpr double rounding_of_x = 16 * std::numeric_limits<double>::epsilon();

/// A method's estimate falls on long after x has stopped changing, and once its squares underflow
/// the steps are garbage. So a cycle ends when the estimate has fallen by this factor.
constexpr double deepest_fall = 1e-80;

std::unique_ptr<KrylovMethod> make_method(Method method, const Workspace& workspace) {
  if (method == Method::cg) return make_cg(workspace.ops);
  if (method == Method::bicgstab) return make_bicgstab(workspace.ops);
  const int restart = std::min(workspace.options.restart, workspace.matrix.rows());
  return make_gmres(workspace.ops, static_cast<std::size_t>(restart));
}

/// The size of b, plain or row-scaled, and the power of two that brings it near 1.
struct Yardstick {
  explicit Yardstick(double b_norm)
      : norm(b_norm), scale(std::ldexp(1.0, -std::clamp(std::ilogb(b_norm), -1000, 1000))) {}

  double relative(double scaled_norm) const { return scaled_norm / (norm * scale); }

  double norm;
  double scale;
};

/// One call of Solver::solve, for a b that is finite and not zero.
class Solve final : private Cycle {
 public:
  Solve(Workspace& workspace, const Vector& b, double b_norm, Vector& solution, int max_iterations,
        SuspendedTraps& caller)
      : workspace_(workspace),
        ops_(workspace.ops),
        best_(workspace.best),
        tolerance_(workspace.options.tolerance),
        max_iterations_(max_iterations),
        caller_(caller),
        b_(b.data()),
        plain_(b_norm),
        row_scaled_(ops_.careful_row_scaled_norm(b_)),
        watch_(workspace.options, max_iterations, workspace.matrix.rows()) {
    x = solution.data();
    r = workspace.residual.data();
    ops_.scale_rows(false);
    best_.forget();
  }

  SolveResult run() {
    result_.reason = run_method(*workspace_.method);
    if (start_fallback()) {
      const StopReason reason = run_method(*workspace_.fallback);
      if (!is_giving_up(reason)) result_.reason = reason;
    }
    if (!knows_row_scaled_residual_) measure_row_scaled();
    return result_;
  }

 private:
  static bool is_giving_up(StopReason reason) {
    return reason != StopReason::converged && reason != StopReason::iteration_limit;
  }

  /// A method's own residual drifts from the true one, so every stop is checked, and the method
  /// restarted if it was wrong. A restart also cures a breakdown, unless it recurs at once.
  StopReason run_method(KrylovMethod& method) {
    for (verdict_.reset();;) {
      if (measure()) return StopReason::converged;
      if (!std::isfinite(residual_)) return give_up(verdict_.value_or(StopReason::not_finite));
      if (verdict_) return give_up(*verdict_);
      if (result_.iterations >= max_iterations_) return StopReason::iteration_limit;
      if (const auto verdict = watch_.at_restart(result_.iterations, residual_))
        return give_up(*verdict);
      best_.check_candidate([&](const double* kept) { return residual_of(kept, ops_.scratch()); });
      best_.offer(ops_, x, residual_);
      start_cycle();
      const std::optional<StopReason> reason = method.run(ops_, *this);
      if (reason && (reason != StopReason::breakdown || !has_stepped_)) verdict_ = reason;
    }
  }

  /// Leaves the best iterate in x.
  StopReason give_up(StopReason reason) {
    best_.check_candidate([&](const double* kept) { return residual_of(kept, ops_.scratch()); });
    if (!std::isfinite(best_.residual()) || best_.is_beaten_by(residual_)) return reason;
    ops_.copy(x, best_.data());
    return measure() ? StopReason::converged : reason;
  }

  bool start_fallback() {
    if (!workspace_.may_fall_back || !is_giving_up(result_.reason) || !std::isfinite(residual_) ||
        result_.iterations >= max_iterations_) {
      return false;
    }
    // With a tolerance of 0 nothing would stop a GMRES that gets nowhere.
    if (tolerance_ == 0 && result_.reason != StopReason::breakdown) return false;
    if (workspace_.fallback == nullptr) {
      const auto region = ops_.region("work vectors");
      try {
        workspace_.fallback = make_method(Method::gmres, workspace_);
      } catch (const DeviceError&) {
        // Without room for the basis, the result so far stands. A device that has failed for good
        // throws here again.
        workspace_.matrix.executor()->synchronize();
        return false;
      }
    }
    result_.fallback = Fallback{result_.reason, result_.iterations};
    watch_.demand_pace();
    return true;
  }

  /// Recomputes r, says whether x has converged, and if not, picks the residual to work on.
  bool measure() {
    const auto region = ops_.region("residual");
    subtract_product(x, r, plain_.scale);
    plain_norm_ = std::sqrt(ops_.reduce(kernel::Squares{r}).squares);
    result_.relative_residual = plain_.relative(plain_norm_);
    const bool meets_tolerance = result_.relative_residual <= tolerance_;
    knows_row_scaled_residual_ = false;
    const bool scale_rows = (meets_tolerance || ops_.scales_rows()) && !is_accurate_in_every_row();
    if (meets_tolerance && !scale_rows) return true;
    if (scale_rows != ops_.scales_rows()) {
      // The two residuals cannot be compared.
      ops_.scale_rows(scale_rows);
      best_.forget();
      watch_.forget();
      verdict_.reset();
      if (!result_.rows_scaled_after) result_.rows_scaled_after = result_.iterations;
    }
    residual_ = scale_rows ? result_.row_scaled_residual : result_.relative_residual;
    return false;
  }

  void measure_row_scaled() {
    const bool has_yardstick = std::isnormal(row_scaled_.norm);
    result_.row_scaled_residual =
        has_yardstick ? ops_.careful_row_scaled_norm(r) / plain_.scale / row_scaled_.norm
                      : result_.relative_residual;
    knows_row_scaled_residual_ = true;
  }

  bool is_accurate_in_every_row() {
    measure_row_scaled();
    const double residual = result_.row_scaled_residual;
    if (residual <= row_scaled_slack * tolerance_) return true;
    // The cap keeps an x that has run away from excusing itself by its own size.
    const double cap = std::sqrt(tolerance_);
    if (!(result_.relative_residual <= tolerance_ && residual <= cap)) return false;
    // Rows that are merely uneven leave the two residuals fairly close. A penalty puts them far
    // apart, however good the start was.
    if (!result_.rows_scaled_after && residual * cap <= result_.relative_residual) return true;
    return residual * row_scaled_.norm <= rounding_of_x * ops_.careful_norm(x);
  }

  const Yardstick& yardstick() const { return ops_.scales_rows() ? row_scaled_ : plain_; }

  void subtract_product(const double* iterate, double* into, double scale) {
    ops_.multiply(iterate, into);
    ops_.update(kernel::Residual{into, b_, scale});
  }

  double residual_of(const double* iterate, double* room) {
    const auto region = ops_.region("residual");
    subtract_product(iterate, room, yardstick().scale);
    return yardstick().relative(ops_.norm(room));
  }

  void start_cycle() {
    r_norm = plain_norm_;
    if (ops_.scales_rows()) {
      ops_.update(kernel::Scale{r, row_scaled_.scale / plain_.scale, r});
      r_norm = ops_.norm(r);
    }
    unscale = 1 / yardstick().scale;
    estimate_ = residual_;
    has_stepped_ = false;
  }

  void count_iteration() {
    ++result_.iterations;
    if (!workspace_.options.on_iteration) return;
    caller_.call_back([&] { workspace_.options.on_iteration(result_.iterations, estimate_); });
  }

  bool go_on_after(double norm, double* spare) override {
    estimate_ = yardstick().relative(norm);
    has_stepped_ = true;
    count_iteration();
    if (!std::isfinite(estimate_) || estimate_ <= std::max(tolerance_, deepest_fall * residual_) ||
        result_.iterations >= max_iterations_)
      return false;
    if (spare == nullptr) return true;
    best_.offer_estimate(ops_, x, estimate_,
                         [&](const double* kept) { return residual_of(kept, spare); });
    verdict_ = watch_.between_restarts(result_.iterations, estimate_);
    return !verdict_;
  }

  StopReason abandon_iteration(StopReason reason) override {
    count_iteration();
    return reason;
  }

  Workspace& workspace_;
  Operations& ops_;
  BestIterate& best_;
  double tolerance_;
  int max_iterations_;
  SuspendedTraps& caller_;
  const double* b_;
  Yardstick plain_;
  Yardstick row_scaled_;
  Watch watch_;
  SolveResult result_;
  std::optional<StopReason>
      verdict_;  ///< Why the method is to be given up, unless x has converged.
  double plain_norm_ = 0;
  double residual_ = 0;       ///< The one being worked on, as last recomputed.
  double estimate_ = 0;       ///< The method's own figure for it.
  bool has_stepped_ = false;  ///< In this cycle.
  bool knows_row_scaled_residual_ = false;
};

}  // namespace

Workspace::Workspace(const Csr& system, SolverOptions chosen,
                     const std::vector<double>& inverse_diagonal, bool is_automatic)
    : matrix(system),
      options(std::move(chosen)),
      may_fall_back(is_automatic),
      ops(system, inverse_diagonal),
      residual(ops.make_vector()),
      best(ops),
      method(make_method(options.method, *this)) {}

SolveResult run_solve(Workspace& workspace, const Vector& b, Vector& x, int max_iterations) {
  SuspendedTraps caller;
  const double b_norm = workspace.ops.careful_norm(b.data());
  if (!std::isfinite(b_norm)) {
    constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
    return {0, unknown, StopReason::not_finite, unknown};
  }
  if (b_norm == 0) {
    x.fill(0);
    return {0, 0, StopReason::converged};
  }
  return Solve(workspace, b, b_norm, x, max_iterations, caller).run();
}

}  // namespace laptime::detail
