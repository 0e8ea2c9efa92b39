#pragma once

#include <laptime/core/csr.hpp>

#include "matrix_market/fields.hpp"

namespace laptime::detail {

struct Header {
  enum class Symmetry { general, symmetric, skew };

  bool is_vector = false;  ///< Under a "vector" banner, where an entry has one index.
  bool is_array = false;
  bool is_pattern = false;
  Symmetry symmetry = Symmetry::general;
  Index rows = 0;
  Index columns = 0;
  std::int64_t entries = 0;  ///< As stored in the file.
};

/// Reads the banner and the size line, and checks them against the limits.
Header read_header(LineReader& reader);

/// Throws InputError that names the format, if the source plainly has another.
void refuse_other_formats(Source& source);

/// Each row costs memory, so a short file must not be able to claim very many.
void check_empty_rows(const LineReader& reader, std::int64_t rows, std::int64_t entries);

/// The next line that is neither blank nor a comment.
std::optional<Fields> next_fields(LineReader& reader);

}  // namespace laptime::detail
