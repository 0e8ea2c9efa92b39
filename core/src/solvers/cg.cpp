#include "solvers/krylov.hpp"

namespace laptime::detail {
namespace {

using namespace kernel;

class Cg final : public KrylovMethod {
 public:
  explicit Cg(const Operations& ops) : p_(ops.make_vector()), q_(ops.make_vector()) {}

  std::optional<StopReason> run(Operations& ops, Cycle& cycle) override {
    double* const r = cycle.r;
    double* const p = p_.data();
    double* const q = q_.data();
    const double* z = ops.precondition(r);
    double rho = ops.plain_dot_and_squares(r, z).dot;
    ops.copy(p, z);
    for (;;) {
      const auto iteration = ops.region("iteration");
      ops.multiply(p, q);
      const double curvature = ops.reduce(Dot{p, q}).dot;
      if (const auto reason = unusable_quotient(rho, curvature))
        return cycle.abandon_iteration(*reason);
      if (rho == 0) return cycle.abandon_iteration(StopReason::breakdown);
      const double alpha = rho / curvature;
      ops.update(AxpyPair{{cycle.x, alpha * cycle.unscale, p}, {r, -alpha, q}});
      z = ops.precondition(r);
      const Sums sums = ops.plain_dot_and_squares(r, z);
      if (!cycle.go_on_after(std::sqrt(sums.squares), q)) return std::nullopt;
      ops.update(Xpay{p, sums.dot / rho, z});
      rho = sums.dot;
    }
  }

 private:
  Vector p_;
  Vector q_;
};

}  // namespace

std::unique_ptr<KrylovMethod> make_cg(const Operations& ops) { return std::make_unique<Cg>(ops); }

}  // namespace laptime::detail
