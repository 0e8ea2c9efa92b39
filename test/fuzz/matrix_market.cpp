// Any bytes give an InputError or a well-formed matrix.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <laptime/laptime.hpp>

namespace {

bool is_well_formed(const laptime::CsrData& matrix) {
  const auto& offsets = matrix.row_offsets;
  const auto& columns = matrix.column_indices;
  if (offsets.size() != static_cast<std::size_t>(matrix.rows) + 1 || offsets.front() != 0 ||
      static_cast<std::size_t>(offsets.back()) != columns.size() ||
      columns.size() != matrix.values.size() || !std::is_sorted(offsets.begin(), offsets.end())) {
    return false;
  }
  for (laptime::Index row = 0; row < matrix.rows; ++row) {
    laptime::Index previous = -1;
    for (laptime::Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
      if (columns[entry] <= previous || columns[entry] >= matrix.columns) return false;
      previous = columns[entry];
    }
  }
  return std::all_of(matrix.values.begin(), matrix.values.end(),
                     [](double value) { return std::isfinite(value); });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const int file = memfd_create("matrix", 0);
  const auto length = static_cast<off_t>(size);
  if (ftruncate(file, length) != 0 || pwrite(file, bytes, size, 0) != length) std::abort();
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  try {
    if (!is_well_formed(laptime::read_matrix_market(path))) std::abort();
    laptime::read_matrix_market_column(path, 0);
    laptime::read_matrix_market_vector(path);
  } catch (const laptime::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
