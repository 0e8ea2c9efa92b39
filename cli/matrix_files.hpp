#pragma once

#include "matrix_market/source.hpp"

/// Reads Matrix Market from a file, or from the right file in an archive. Throws InputError.
namespace laptime::cli {

struct MatrixFile {
  CsrData matrix;
  std::string member;      ///< Its path in the archive, if it came from one.
  std::string rhs_member;  ///< Likewise, of a right-hand side that the archive also holds.
};

struct RhsFile {
  detail::FileColumn column;
  std::string member;
};

MatrixFile read_matrix_file(const std::string& path);

/// `column` counts from 0.
RhsFile read_rhs_file(const std::string& path, Index column);

}  // namespace laptime::cli
