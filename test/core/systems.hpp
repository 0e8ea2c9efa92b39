#pragma once

#include <array>
#include <laptime/laptime.hpp>

namespace laptime::test {

inline constexpr std::array methods{Method::cg, Method::bicgstab, Method::gmres};

inline CsrData dense(const std::vector<std::vector<double>>& rows) {
  CsrData matrix;
  matrix.rows = static_cast<Index>(rows.size());
  matrix.columns = static_cast<Index>(rows[0].size());
  for (const std::vector<double>& row : rows) {
    for (Index column = 0; column < matrix.columns; ++column) {
      if (row[column] == 0) continue;
      matrix.column_indices.push_back(column);
      matrix.values.push_back(row[column]);
    }
    matrix.row_offsets.push_back(static_cast<Index>(matrix.values.size()));
  }
  return matrix;
}

inline SolverOptions options_for(Method method,
                                 Preconditioner preconditioner = Preconditioner::automatic) {
  SolverOptions options;
  options.method = method;
  options.preconditioner = preconditioner;
  return options;
}

}  // namespace laptime::test
