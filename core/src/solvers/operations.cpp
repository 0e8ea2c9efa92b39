#include "solvers/operations.hpp"

#include <cmath>

namespace laptime::detail {

Operations::Operations(const Csr& matrix, const std::vector<double>& inverse_diagonal)
    : matrix_(matrix),
      executor_(*matrix.executor()),
      kernels_(kernels_for(executor_)),
      size_(static_cast<std::size_t>(matrix.rows())),
      product_work_(work_of(matrix.storage())),
      inverse_diagonal_(matrix.executor(), inverse_diagonal),
      row_weights_(matrix.executor(), size_),
      scratch_(make_vector()),
      partial_(matrix.executor(), most_partial_sums),
      partial_on_host_(executor_.kind() == ExecutorKind::host ? 0 : most_partial_sums) {}

void Operations::multiply(const double* x, double* y) const {
  const auto timed = region("spmv", product_work_);
  detail::multiply(matrix_.storage(), x, y);
}

void Operations::copy(double* destination, const double* source) const {
  executor_.copy_on_device(destination, source, size_ * sizeof(double));
}

void Operations::weigh_rows() {
  const CsrStorage& matrix = matrix_.storage();
  const auto timed =
      region(kernel::RowWeight::model.name,
             {matrix.row_offsets.bytes() + matrix.values.bytes() + row_weights_.bytes(), size_});
  kernels_.update(
      executor_, size_,
      kernel::RowWeight{row_weights_.data(), matrix.row_offsets.data(), matrix.values.data()});
}

double Operations::dot(const double* x, const double* y) {
  return scales_rows_ ? dot_and_squares(x, y).dot : reduce(kernel::Dot{x, y}).dot;
}

double Operations::norm(const double* x) {
  if (scales_rows_) return std::sqrt(reduce(kernel::ScaledSquares{x, row_weights_.data()}).squares);
  return std::sqrt(reduce(kernel::Squares{x}).squares);
}

kernel::Sums Operations::dot_and_squares(const double* x, const double* y) {
  if (scales_rows_) return reduce(kernel::ScaledDotAndSquares{x, y, row_weights_.data()});
  return reduce(kernel::DotAndSquares{x, y});
}

kernel::Sums Operations::plain_dot_and_squares(const double* x, const double* y) {
  if (scales_rows_) return reduce(kernel::DotAndScaledSquares{x, y, row_weights_.data()});
  if (x != y) return reduce(kernel::DotAndSquares{x, y});
  const double squares = reduce(kernel::Squares{x}).squares;
  return {squares, squares};
}

const double* Operations::precondition(const double* r) {
  // Jacobi gives the same for a system with scaled rows.
  if (inverse_diagonal_.size() != 0) {
    update(kernel::Jacobi{scratch(), inverse_diagonal_.data(), r});
  } else if (scales_rows_) {
    update(kernel::ScaleRows{scratch(), row_weights_.data(), r});
  } else {
    return r;
  }
  return scratch();
}

double Operations::careful_norm(const double* x) {
  const double squares = reduce(kernel::Squares{x}).squares;
  if (std::isnan(squares) || (squares > 0x1p-900 && std::isfinite(squares)))
    return std::sqrt(squares);
  const double scale = std::isinf(squares) ? 0x1p-600 : 0x1p600;
  update(kernel::Scale{scratch(), scale, x});
  return std::sqrt(reduce(kernel::Squares{scratch()}).squares) / scale;
}

double Operations::careful_row_scaled_norm(const double* x) {
  update(kernel::ScaleRows{scratch(), row_weights_.data(), x});
  return careful_norm(scratch());
}

kernel::Sums Operations::add_up(std::size_t count) {
  const kernel::Sums* partial = partial_.data();
  if (!partial_on_host_.empty()) {
    executor_.copy_to_host(partial_on_host_.data(), partial, count * sizeof(kernel::Sums));
    partial = partial_on_host_.data();
  }
  kernel::Sums sums{0, 0};
  for (std::size_t index = 0; index < count; ++index) {
    sums.dot += partial[index].dot;
    sums.squares += partial[index].squares;
  }
  return sums;
}

}  // namespace laptime::detail
