#pragma once

#include <filesystem>
#include <laptime/core/csr.hpp>

namespace laptime {

/// Reads a Matrix Market file, plain or gzipped; "-" is standard input. The result has sorted
/// columns, symmetry expanded and repeated entries summed.
/// Throws InputError with the file, the line and the cause.
LAPTIME_EXPORT CsrData read_matrix_market(const std::filesystem::path& path);

/// Reads a file with one column or one row as a dense vector. Throws as above.
LAPTIME_EXPORT std::vector<double> read_matrix_market_vector(const std::filesystem::path& path);

/// Reads one of several right-hand sides; `column` counts from 0. A file with one row is one
/// column. Throws as above.
LAPTIME_EXPORT std::vector<double> read_matrix_market_column(const std::filesystem::path& path,
                                                             Index column);

/// Writes a column that reads back exactly. An existing file is replaced only by a complete one.
/// Throws InputError.
LAPTIME_EXPORT void write_matrix_market(const std::filesystem::path& path,
                                        const std::vector<double>& column);

}  // namespace laptime
