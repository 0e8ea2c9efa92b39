#include "solvers/krylov.hpp"

namespace laptime::detail {
namespace {

using namespace kernel;

/// Preconditioned from the right, with modified Gram-Schmidt and Givens rotations.
class Gmres final : public KrylovMethod {
 public:
  Gmres(const Operations& ops, std::size_t restart)
      : triangle_(restart, std::vector<double>(restart)), rotations_(restart), rhs_(restart + 1) {
    for (std::size_t index = 0; index < restart; ++index) basis_.push_back(ops.make_vector());
  }

  std::optional<StopReason> run(Operations& ops, Cycle& cycle) override {
    double* const w = cycle.r;
    double w_norm = rhs_[0] = cycle.r_norm;
    std::optional<StopReason> reason;
    std::size_t steps = 0;
    for (bool go_on = true; go_on && steps < basis_.size(); ++steps) {
      const auto iteration = ops.region("iteration");
      ops.update(Scale{basis_[steps].data(), 1 / w_norm, w});
      ops.multiply(ops.precondition(basis_[steps].data()), w);
      std::vector<double>& column = triangle_[steps];
      for (std::size_t row = 0; row <= steps; ++row) {
        column[row] = ops.dot(w, basis_[row].data());
        ops.update(Axpy{w, -column[row], basis_[row].data()});
      }
      w_norm = ops.norm(w);
      reason = rotate(steps, w_norm);
      if (reason) {
        cycle.abandon_iteration(*reason);
        break;
      }
      go_on = cycle.go_on_after(std::abs(rhs_[steps + 1]), nullptr);
    }
    if (steps > 0) add_correction(ops, cycle, steps);
    return reason;
  }

 private:
  struct Rotation {
    double cosine;
    double sine;
  };

  /// Makes column `step` triangular, given the entry below its diagonal.
  std::optional<StopReason> rotate(std::size_t step, double below) {
    std::vector<double>& column = triangle_[step];
    for (std::size_t row = 0; row < step; ++row) {
      const auto [cosine, sine] = rotations_[row];
      const double upper = cosine * column[row] + sine * column[row + 1];
      column[row + 1] = cosine * column[row + 1] - sine * column[row];
      column[row] = upper;
    }
    const double length = std::hypot(column[step], below);
    if (const auto reason = unusable_quotient(1, length)) return reason;
    rotations_[step] = {column[step] / length, below / length};
    column[step] = length;
    rhs_[step + 1] = -rotations_[step].sine * rhs_[step];
    rhs_[step] *= rotations_[step].cosine;
    return std::nullopt;
  }

  void add_correction(Operations& ops, const Cycle& cycle, std::size_t steps) {
    const auto region = ops.region("correction");
    for (std::size_t step = steps; step-- > 0;) {
      rhs_[step] /= triangle_[step][step];
      for (std::size_t row = 0; row < step; ++row) rhs_[row] -= triangle_[step][row] * rhs_[step];
    }
    ops.update(Scale{cycle.r, rhs_[0], basis_[0].data()});
    for (std::size_t step = 1; step < steps; ++step) {
      ops.update(Axpy{cycle.r, rhs_[step], basis_[step].data()});
    }
    ops.update(Axpy{cycle.x, cycle.unscale, ops.precondition(cycle.r)});
  }

  std::vector<Vector> basis_;
  std::vector<std::vector<double>> triangle_;  ///< By column.
  std::vector<Rotation> rotations_;
  std::vector<double> rhs_;
};

}  // namespace

std::unique_ptr<KrylovMethod> make_gmres(const Operations& ops, std::size_t restart) {
  return std::make_unique<Gmres>(ops, restart);
}

}  // namespace laptime::detail
