#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <laptime/core/matrix_market.hpp>
#include <ostream>

#include "formats/replace_file.hpp"
#include "matrix_market/header.hpp"
#include "matrix_market/triplets.hpp"
#include "model/caller_state.hpp"

namespace laptime {
namespace detail {
namespace {

using Symmetry = Header::Symmetry;

class MatrixReader {
 public:
  explicit MatrixReader(Source& source) : lines_(source) {
    refuse_other_formats(source);
    header_ = read_header(lines_);
  }

  const Header& header() const noexcept { return header_; }
  const LineReader& lines() const noexcept { return lines_; }

  Triplets read() {
    next_row_ = first_stored_row(0);
    while (std::optional<Fields> fields = next_fields(lines_)) {
      do {
        if (stored_++ == header_.entries) {
          lines_.fail(
              fmt::format("more entries than the {} that the size line gives", header_.entries));
        }
        header_.is_array ? read_array_value(*fields) : read_coordinate_entry(*fields);
      } while (!fields->at_end());
    }
    if (stored_ < header_.entries) {
      lines_.fail(fmt::format("the file is cut off: it ends after {} of {} entries", stored_,
                              header_.entries));
    }
    if (first_line_above_ != 0 && first_line_below_ != 0) refuse_mirrored_pairs();
    return std::move(triplets_);
  }

 private:
  Index first_stored_row(Index column) const {
    if (header_.symmetry == Symmetry::general) return 0;
    return header_.symmetry == Symmetry::skew ? column + 1 : column;
  }

  void read_array_value(Fields& fields) {
    const double value = fields.value();
    if (value != 0) add({next_row_, next_column_, value});
    if (++next_row_ == header_.rows) next_row_ = first_stored_row(++next_column_);
  }

  Index read_index(Fields& fields, const char* what, Index size) const {
    const std::int64_t index = fields.whole_number(what);
    if (index < 1 || index > size) {
      lines_.fail(fmt::format("{} {} is out of range: it must be from 1 to {}", what, index, size));
    }
    return static_cast<Index>(index - 1);
  }

  void read_coordinate_entry(Fields& fields) {
    const Index row = read_index(fields, "the row index", header_.rows);
    const Index column =
        header_.is_vector ? 0 : read_index(fields, "the column index", header_.columns);
    const double value = header_.is_pattern ? 1 : fields.value();
    fields.expect_end(header_.is_pattern ? "the indices of a pattern entry" : "the value");
    add({row, column, value});
  }

  void add(const Triplet& entry) {
    triplets_.push_back(entry);
    if (header_.symmetry == Symmetry::general) return;
    if (entry.row == entry.column) {
      if (header_.symmetry == Symmetry::skew && entry.value != 0) {
        lines_.fail("a skew-symmetric matrix cannot have a nonzero on its diagonal");
      }
    } else {
      std::size_t& first_line = entry.row < entry.column ? first_line_above_ : first_line_below_;
      if (first_line == 0) first_line = lines_.line_number();
      triplets_.push_back({entry.column, entry.row,
                           header_.symmetry == Symmetry::skew ? -entry.value : entry.value});
    }
    if (triplets_.size() > static_cast<std::size_t>(std::numeric_limits<Index>::max())) {
      lines_.fail("with both triangles, the matrix is past the limit of 2147483647 entries");
    }
  }

  /// A whole matrix saved under a symmetric banner would silently double its off-diagonal.
  void refuse_mirrored_pairs() const {
    std::vector<std::pair<Index, Index>> given;
    for (std::size_t index = 0; index < triplets_.size(); ++index) {
      const Triplet& entry = triplets_[index];
      if (entry.row == entry.column) continue;
      given.emplace_back(entry.row, entry.column);
      ++index;  // Its mirror image, which add() put next.
    }
    std::sort(given.begin(), given.end());
    for (const auto& [row, column] : given) {
      if (!std::binary_search(given.begin(), given.end(), std::pair(column, row))) continue;
      lines_.fail_at(
          std::max(first_line_above_, first_line_below_),
          fmt::format("a symmetric or skew file holds one triangle, but this has both ({0}, {1}) "
                      "and ({1}, {0}); if it is the whole matrix, label it general",
                      row + 1, column + 1));
    }
  }

  LineReader lines_;
  Header header_;
  Triplets triplets_;
  std::int64_t stored_ = 0;
  Index next_row_ = 0;
  Index next_column_ = 0;
  std::size_t first_line_above_ = 0;
  std::size_t first_line_below_ = 0;
};

/// Every single value is finite by now, but repeated entries may have added up to infinity.
void refuse_overflow(const LineReader& lines, const std::vector<double>& sums) {
  if (!std::all_of(sums.begin(), sums.end(), [](double sum) { return std::isfinite(sum); })) {
    lines.fail("repeated entries add up to a value that is not finite");
  }
}

FileColumn take_column(MatrixReader& reader, Index column) {
  const Header header = reader.header();
  const bool is_row = header.rows == 1;
  const Index size = is_row ? header.columns : header.rows;
  FileColumn result{{}, is_row ? 1 : header.columns};
  if (column < 0 || column >= result.columns) {
    reader.lines().fail(fmt::format("there is no column {} (counting from 1): the file has {}",
                                    std::int64_t{column} + 1, result.columns));
  }
  check_empty_rows(reader.lines(), size, header.entries);
  const Triplets triplets = reader.read();
  result.values.resize(static_cast<std::size_t>(size));
  for (const Triplet& entry : triplets) {
    if (is_row || entry.column == column)
      result.values[is_row ? entry.column : entry.row] += entry.value;
  }
  refuse_overflow(reader.lines(), result.values);
  return result;
}

}  // namespace

CsrData read_matrix(Source& source) {
  const KeptCallerState kept;
  MatrixReader reader(source);
  CsrData matrix = to_csr(reader.header().rows, reader.header().columns, reader.read());
  refuse_overflow(reader.lines(), matrix.values);
  return matrix;
}

FileColumn read_column(Source& source, Index column) {
  const KeptCallerState kept;
  MatrixReader reader(source);
  return take_column(reader, column);
}

}  // namespace detail

CsrData read_matrix_market(const std::filesystem::path& path) {
  detail::FileSource source(path);
  return detail::read_matrix(source);
}

std::vector<double> read_matrix_market_vector(const std::filesystem::path& path) {
  const detail::KeptCallerState kept;
  detail::FileSource source(path);
  detail::MatrixReader reader(source);
  const detail::Header header = reader.header();
  if (header.rows != 1 && header.columns != 1) {
    reader.lines().fail(
        fmt::format("expected a vector, found a {} by {} matrix", header.rows, header.columns));
  }
  return detail::take_column(reader, 0).values;
}

std::vector<double> read_matrix_market_column(const std::filesystem::path& path, Index column) {
  detail::FileSource source(path);
  return detail::read_column(source, column).values;
}

void write_matrix_market(const std::filesystem::path& path, const std::vector<double>& column) {
  detail::replace_file(path, [&](std::ostream& out) {
    out << fmt::format("%%MatrixMarket matrix array real general\n{} 1\n", column.size());
    for (const double value : column) out << fmt::format("{}\n", value);
  });
}

}  // namespace laptime
