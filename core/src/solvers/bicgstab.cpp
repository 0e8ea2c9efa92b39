#include "solvers/krylov.hpp"

namespace laptime::detail {
namespace {

using namespace kernel;

/// Preconditioned from the right, so that r is the true system's residual.
class Bicgstab final : public KrylovMethod {
 public:
  explicit Bicgstab(const Operations& ops)
      : shadow_(ops.make_vector()),
        p_(ops.make_vector()),
        v_(ops.make_vector()),
        t_(ops.make_vector()) {}

  std::optional<StopReason> run(Operations& ops, Cycle& cycle) override {
    double* const r = cycle.r;
    double* const p = p_.data();
    double* const v = v_.data();
    double* const t = t_.data();
    ops.copy(shadow_.data(), r);
    ops.copy(p, r);
    double rho = cycle.r_norm * cycle.r_norm;
    for (;;) {
      const auto iteration = ops.region("iteration");
      const double* z = ops.precondition(p);
      ops.multiply(z, v);
      const double projection = ops.dot(shadow_.data(), v);
      if (const auto reason = unusable_quotient(rho, projection))
        return cycle.abandon_iteration(*reason);
      const double alpha = rho / projection;
      ops.update(AxpyPair{{cycle.x, alpha * cycle.unscale, z}, {r, -alpha, v}});

      z = ops.precondition(r);
      ops.multiply(z, t);
      const Sums smoothing = ops.dot_and_squares(t, r);
      // t is 0 when the first half step has already solved the system.
      const double omega = smoothing.squares > 0 ? smoothing.dot / smoothing.squares : 0;
      ops.update(AxpyPair{{cycle.x, omega * cycle.unscale, z}, {r, -omega, t}});

      const Sums sums = ops.dot_and_squares(r, shadow_.data());
      if (!cycle.go_on_after(std::sqrt(sums.squares), t)) return std::nullopt;
      if (const auto reason = unusable_quotient(sums.dot * alpha, rho * omega)) return reason;
      if (sums.dot == 0) return StopReason::breakdown;
      ops.update(BicgstabDirection{p, r, v, sums.dot * alpha / (rho * omega), omega});
      rho = sums.dot;
    }
  }

 private:
  Vector shadow_;
  Vector p_;
  Vector v_;
  Vector t_;
};

}  // namespace

std::unique_ptr<KrylovMethod> make_bicgstab(const Operations& ops) {
  return std::make_unique<Bicgstab>(ops);
}

}  // namespace laptime::detail
