#pragma once

#include <cmath>
#include <laptime/core/solver.hpp>

#include "solvers/operations.hpp"

namespace laptime::detail {

/// One run of a method, from a freshly computed residual.
///
/// The residual is scaled so that |b| is near 1, which keeps every dot product in range whatever
/// the units. Steps are therefore multiplied by `unscale` before they are added to x.
class Cycle {
 public:
  double* x = nullptr;
  double* r = nullptr;
  double r_norm = 0;
  double unscale = 1;

  /// Counts an iteration that left a residual of about `norm`, and says whether to go on. `spare`
  /// is a vector that may be overwritten, or null if the method updates x only at the cycle's end.
  virtual bool go_on_after(double norm, double* spare) = 0;

  /// Counts an iteration that could not take its step, as its time is spent, and gives `reason`.
  virtual StopReason abandon_iteration(StopReason reason) = 0;

 protected:
  ~Cycle() = default;
};

/// Why a step of this length cannot be taken, if it cannot.
inline std::optional<StopReason> unusable_quotient(double numerator, double denominator) {
  if (!std::isfinite(numerator) || !std::isfinite(denominator)) return StopReason::not_finite;
  if (!std::isfinite(numerator / denominator)) return StopReason::breakdown;
  return std::nullopt;
}

class KrylovMethod {
 public:
  KrylovMethod() = default;
  KrylovMethod(const KrylovMethod&) = delete;
  KrylovMethod& operator=(const KrylovMethod&) = delete;
  virtual ~KrylovMethod() = default;

  /// Improves x until the cycle says stop or a restart is due; or else gives the reason why it
  /// cannot go on. Either way it counts at least one iteration.
  virtual std::optional<StopReason> run(Operations& ops, Cycle& cycle) = 0;
};

std::unique_ptr<KrylovMethod> make_cg(const Operations& ops);
std::unique_ptr<KrylovMethod> make_bicgstab(const Operations& ops);
std::unique_ptr<KrylovMethod> make_gmres(const Operations& ops, std::size_t restart);

}  // namespace laptime::detail
