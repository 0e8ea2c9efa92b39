#pragma once

#include "solvers/operations.hpp"

namespace laptime::detail {

/// Keeps the iterate to return if a solve gives up. Residuals are relative.
///
/// Between restarts only a method's estimate is known, and that can be far too low. An iterate kept
/// on its word is therefore a candidate, which replaces the best one only after a check.
class BestIterate {
 public:
  explicit BestIterate(const Operations& ops)
      : best_(ops.make_vector()), candidate_(ops.make_vector()) {}

  void forget() noexcept { best_residual_ = estimate_ = none; }

  const double* data() const noexcept { return best_.data(); }
  double residual() const noexcept { return best_residual_; }

  /// On a singular matrix x can grow without limit for a gain that is only rounding, so a small
  /// gain does not count.
  bool is_beaten_by(double residual) const noexcept { return residual < 0.99 * best_residual_; }

  /// Takes an iterate whose residual was recomputed.
  void offer(const Operations& ops, const double* x, double residual) {
    if (!is_beaten_by(residual)) return;
    ops.copy(best_.data(), x);
    best_residual_ = residual;
  }

  /// Takes an iterate between restarts. It is copied only if it halves the residual, so a solve to
  /// 1e-8 makes at most 27 copies. `residual_of(x)` recomputes a residual.
  template <class Recompute>
  void offer_estimate(const Operations& ops, const double* x, double estimate,
                      const Recompute& residual_of) {
    if (!(estimate < std::min(estimate_, best_residual_) / 2)) {
      has_surged_ = has_surged_ || estimate > surge * estimate_;
      return;
    }
    // A surge is what makes the estimate drift, so the candidate from before it may be the better.
    if (has_surged_) check_candidate(residual_of);
    ops.copy(candidate_.data(), x);
    estimate_ = estimate;
    has_surged_ = false;
  }

  template <class Recompute>
  void check_candidate(const Recompute& residual_of) {
    if (std::exchange(estimate_, none) == none) return;
    const double residual = residual_of(candidate_.data());
    if (!is_beaten_by(residual)) return;
    std::swap(best_, candidate_);
    best_residual_ = residual;
  }

 private:
  static constexpr double none = std::numeric_limits<double>::infinity();
  static constexpr double surge = 1e4;

  Vector best_;
  Vector candidate_;
  double best_residual_ = none;
  double estimate_ = none;  ///< The candidate's.
  bool has_surged_ = false;
};

}  // namespace laptime::detail
