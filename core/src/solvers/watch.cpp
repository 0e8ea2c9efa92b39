#include "solvers/watch.hpp"

#include <algorithm>
#include <cmath>

namespace laptime::detail {
namespace {

/// BiCGSTAB has come back from 1e61 times its start, on the 14 by 14 matrix LFAT5.
constexpr double runaway_growth = 1e100;

/// CG's residual rises by at most the square root of the condition number, so a rise like this
/// means a matrix that is singular to working precision, or not positive definite.
constexpr double surge = 1e8;

/// BiCGSTAB surges too, and so does CG if nothing evens out rows with a penalty. For them a surge
/// is over once the residual is this near its low; otherwise only a new low ends it.
double come_back_for(const SolverOptions& options) {
  return options.method == Method::cg && options.preconditioner == Preconditioner::jacobi ? 1 : 1e4;
}

/// Restarts without progress before a solve has stagnated.
constexpr int most_idle_restarts = 50;

/// Restarted GMRES can gain as little as 1e-8 a restart on a plateau, and then leave it.
constexpr double standstill_gain = 1e-12;

/// Just above the tolerance, rounding alone may yet meet it.
constexpr double close_to_tolerance = 10;
constexpr int most_idle_restarts_when_close = 2000;

/// A solve may speed up, so it is too slow only if it would be late by this factor.
constexpr double hopeless_lateness = 10;

}  // namespace

// A higher iteration limit also buys more patience.
Watch::Watch(const SolverOptions& options, int max_iterations, Index rows)
    : tolerance_(options.tolerance),
      max_iterations_(max_iterations),
      patience_(std::max({4000.0, 0.4 * max_iterations, 20.0 * rows})),
      patience_after_surge_(options.method == Method::cg ? 1000 : 3000),
      come_back_(come_back_for(options)),
      least_gain_(10.0 / std::max(10'000, max_iterations)) {}

std::optional<StopReason> Watch::at_restart(int iterations, double residual) {
  if (seen_.start == 0) seen_.start = std::max(residual, 1.0);
  if (residual > runaway_growth * seen_.start) return StopReason::diverged;
  if (is_progress(iterations, residual)) {
    seen_ = {seen_.start, {residual, iterations}, {residual, iterations},
             0,           std::nullopt,           residual};
    return std::nullopt;
  }
  // A lower estimate has now proved false.
  seen_.estimated.residual = seen_.recomputed.residual;
  ++seen_.still_restarts;
  if (residual < seen_.lowest * (1 - standstill_gain)) {
    seen_.lowest = residual;
    seen_.still_restarts = 0;
  }
  const bool is_close = seen_.recomputed.residual < close_to_tolerance * tolerance_;
  if (++seen_.idle_restarts < (is_close ? most_idle_restarts_when_close : most_idle_restarts))
    return std::nullopt;
  const bool may_leave_plateau = !demands_pace_ && seen_.still_restarts < most_idle_restarts &&
                                 iterations - seen_.recomputed.iterations < patience_;
  return may_leave_plateau ? std::nullopt : without_progress(residual);
}

std::optional<StopReason> Watch::between_restarts(int iterations, double estimate) {
  if (estimate > runaway_growth * seen_.start) return StopReason::diverged;
  if (estimate < seen_.estimated.residual) seen_.estimated = {estimate, iterations};
  // With a tolerance of 0 the estimate falls far below what rounding lets x reach.
  const double rise =
      estimate / std::max(seen_.estimated.residual, std::numeric_limits<double>::epsilon());
  if (rise <= come_back_) seen_.surged_at.reset();
  if (rise > surge && !seen_.surged_at) seen_.surged_at = iterations;
  if (seen_.surged_at && iterations - *seen_.surged_at >= patience_after_surge_)
    return StopReason::diverged;
  if (iterations - seen_.estimated.iterations >= patience_) return without_progress(estimate);
  return std::nullopt;
}

bool Watch::is_progress(int iterations, double residual) const {
  const Mark& mark = seen_.recomputed;
  if (!(residual < mark.residual * (1 - least_gain_))) return false;
  if (!demands_pace_ || tolerance_ == 0 || std::isinf(mark.residual)) return true;
  const double rate = std::log(mark.residual / residual) / (iterations - mark.iterations);
  return hopeless_lateness * rate * (max_iterations_ - iterations) >=
         std::log(residual / tolerance_);
}

std::optional<StopReason> Watch::without_progress(double residual) const {
  if (residual > surge * seen_.start) return StopReason::diverged;
  if (tolerance_ == 0) return std::nullopt;
  return StopReason::stagnated;
}

}  // namespace laptime::detail
