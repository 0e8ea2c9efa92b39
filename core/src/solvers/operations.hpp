#pragma once

#include "kernels.hpp"

namespace laptime::detail {

/// The steps that solvers are written in, on any executor. Each is a region with its work.
class Operations {
 public:
  /// `inverse_diagonal` is empty without a preconditioner.
  Operations(const Csr& matrix, const std::vector<double>& inverse_diagonal);

  /// A vector of the matrix's size.
  Vector make_vector() const { return {matrix_.executor(), size_}; }

  [[nodiscard]] ScopedRegion region(RegionName name, Work work = {}) const {
    return executor_.profiler().uncapturable_operation(name, work);
  }

  template <class Body>
  void update(const Body& body) const {
    const auto timed = region(Body::model.name, work_of<Body>(size_));
    kernels_.update(executor_, size_, body);
  }

  template <class Body>
  kernel::Sums reduce(const Body& body) {
    const auto timed = region(Body::model.name, work_of<Body>(size_));
    return add_up(kernels_.reduce(executor_, size_, body, partial_.data()));
  }

  void multiply(const double* x, double* y) const;
  void copy(double* destination, const double* source) const;

  /// Finds each row's weight: the factor that brings its largest entry to 1.
  void weigh_rows();

  /// While on, the next five work as if the system's rows were multiplied by their weights.
  void scale_rows(bool on) noexcept { scales_rows_ = on; }
  bool scales_rows() const noexcept { return scales_rows_; }

  double dot(const double* x, const double* y);
  double norm(const double* x);
  kernel::Sums dot_and_squares(const double* x, const double* y);
  /// The same, but with a dot product that is never scaled. `y` may be `x`.
  kernel::Sums plain_dot_and_squares(const double* x, const double* y);
  /// Gives the preconditioned `r`: `r` itself if there is nothing to do, or else the scratch
  /// vector.
  const double* precondition(const double* r);

  /// The norm, also where the squares overflow or underflow. Both overwrite the scratch vector.
  double careful_norm(const double* x);
  double careful_row_scaled_norm(const double* x);

  double* scratch() noexcept { return scratch_.data(); }

 private:
  kernel::Sums add_up(std::size_t count);

  Csr matrix_;
  Executor& executor_;
  const Kernels& kernels_;
  std::size_t size_;
  Work product_work_;
  Vector inverse_diagonal_;
  Array<double> row_weights_;
  Vector scratch_;
  bool scales_rows_ = false;
  Array<kernel::Sums> partial_;
  std::vector<kernel::Sums> partial_on_host_;
};

}  // namespace laptime::detail
