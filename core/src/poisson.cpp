#include <fmt/format.h>

#include <array>
#include <cmath>
#include <laptime/core/poisson.hpp>

namespace laptime {
namespace {

CsrData laplacian(std::int64_t side, int dimensions) {
  if (side < 1) throw InputError("a Poisson grid needs at least 1 point a side");
  const auto length = static_cast<double>(side);
  const double entries =
      std::pow(length, dimensions - 1) * (length + 2 * dimensions * (length - 1));
  if (entries > std::numeric_limits<Index>::max()) {
    throw InputError(
        fmt::format("a {}D Poisson grid of {} points a side is past the limit of {} entries",
                    dimensions, side, std::numeric_limits<Index>::max()));
  }
  const auto points = static_cast<Index>(side);
  std::array<Index, 4> strides{1};
  for (int axis = 0; axis < dimensions; ++axis) strides[axis + 1] = strides[axis] * points;

  CsrData matrix;
  matrix.rows = matrix.columns = strides[dimensions];
  matrix.row_offsets.reserve(static_cast<std::size_t>(matrix.rows) + 1);
  matrix.column_indices.reserve(static_cast<std::size_t>(entries));
  matrix.values.reserve(static_cast<std::size_t>(entries));
  const auto add = [&](Index column, double value) {
    matrix.column_indices.push_back(column);
    matrix.values.push_back(value);
  };
  for (Index row = 0; row < matrix.rows; ++row) {
    for (int axis = dimensions - 1; axis >= 0; --axis) {
      if (row / strides[axis] % points > 0) add(row - strides[axis], -1);
    }
    add(row, 2 * dimensions);
    for (int axis = 0; axis < dimensions; ++axis) {
      if (row / strides[axis] % points < points - 1) add(row + strides[axis], -1);
    }
    matrix.row_offsets.push_back(static_cast<Index>(matrix.values.size()));
  }
  return matrix;
}

}  // namespace

CsrData poisson2d(std::int64_t side) { return laplacian(side, 2); }

CsrData poisson3d(std::int64_t side) { return laplacian(side, 3); }

}  // namespace laptime
