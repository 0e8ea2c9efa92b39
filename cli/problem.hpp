#pragma once

#include <laptime/core/csr.hpp>
#include <optional>

namespace laptime::cli {

struct Problem {
  CsrData matrix;
  std::vector<double> rhs;
  std::string matrix_origin;  ///< As the user named it, with the member if that was an archive.
  std::string rhs_note;       ///< Empty unless there was a choice of right-hand sides.
};

/// `matrix` is a file, an archive, "-" or a Poisson grid. An empty `rhs` means ones; `rhs_column`
/// counts from 1. Throws InputError.
Problem load_problem(const std::string& matrix, const std::string& rhs, Index rhs_column);

/// 16 hexadecimal digits that depend on the entries of the matrix and the right-hand side alone,
/// not on how their files were named, ordered or packed. Profiles keep it, so it must never change.
std::string input_digest(const Problem& problem);

}  // namespace laptime::cli
