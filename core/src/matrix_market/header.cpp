#include "matrix_market/header.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "matrix_market/other_formats.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

using Symmetry = Header::Symmetry;

constexpr std::int64_t most_entries = std::numeric_limits<Index>::max();
constexpr std::int64_t largest_dimension = 1'000'000'000;
constexpr std::int64_t most_empty_rows = 16'000'000;

/// The banner from "matrixmarket" on, in lower case.
std::string find_banner(LineReader& reader) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  while (std::optional<std::string_view> line = reader.next()) {
    if (line->substr(0, byte_order_mark.size()) == byte_order_mark)
      line->remove_prefix(byte_order_mark.size());
    const std::size_t first = line->find_first_not_of(" \t");
    if (first == std::string_view::npos) continue;
    const std::size_t word = std::min(line->find_first_not_of("% \t"), line->size());
    std::string banner = lower_case(line->substr(word));
    if ((*line)[first] == '%' && starts_with(banner, "matrixmarket")) return banner;
    reader.fail(
        fmt::format("no Matrix Market banner: expected \"%%MatrixMarket matrix ...\" in ASCII or "
                    "UTF-8, found {}",
                    excerpt(*line)));
  }
  reader.fail("no Matrix Market banner: the file is empty");
}

std::string_view one_of(const LineReader& reader, Fields& fields, const char* what,
                        std::initializer_list<std::string_view> known) {
  const std::string_view word = fields.word(what);
  if (std::find(known.begin(), known.end(), word) != known.end()) return word;
  std::string choices;
  for (const std::string_view choice : known)
    choices.append(choices.empty() ? "" : ", ").append(choice);
  reader.fail(fmt::format("{} is {}, not one of: {}", what, excerpt(word), choices));
}

void read_banner(LineReader& reader, Header& header) {
  const std::string banner = find_banner(reader);
  Fields fields(reader, banner);
  fields.word("the banner");
  header.is_vector =
      one_of(reader, fields, "the banner's object", {"matrix", "vector"}) == "vector";
  header.is_array =
      one_of(reader, fields, "the banner's format", {"coordinate", "array"}) == "array";
  if (Fields(fields).word("the banner's field") == "complex") {
    reader.fail("complex values are not supported");
  }
  header.is_pattern =
      one_of(reader, fields, "the banner's field",
             {"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
  if (header.is_array && header.is_pattern) reader.fail("an array file cannot be a pattern");
  if (header.is_vector) {
    if (!fields.at_end()) one_of(reader, fields, "a vector's symmetry", {"general"});
    return;
  }
  const std::string_view symmetry = one_of(reader, fields, "the banner's symmetry",
                                           {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (symmetry != "general")
    header.symmetry = symmetry == "skew-symmetric" ? Symmetry::skew : Symmetry::symmetric;
}

std::int64_t count(const LineReader& reader, Fields& fields, const char* what, std::int64_t limit) {
  const std::int64_t number = fields.whole_number(what);
  if (number < 0) reader.fail(fmt::format("{} is negative", what));
  if (number > limit)
    reader.fail(fmt::format("{}, {}, is past the limit of {}", what, number, limit));
  return number;
}

/// The format's definition has no vectors, so writers differ in what follows the length: nothing,
/// the number of entries, or the sizes of a matrix with one column.
void read_vector_sizes(const LineReader& reader, Fields& fields, Header& header) {
  header.rows = static_cast<Index>(count(reader, fields, "the vector's length", largest_dimension));
  header.columns = 1;
  header.entries = header.rows;
  if (fields.at_end()) return;
  const std::int64_t second = count(reader, fields, "the second size", most_entries);
  if (!header.is_array && fields.at_end()) {
    header.entries = second;
    return;
  }
  if (second != 1) reader.fail(fmt::format("a vector has one column, not {}", second));
  header.is_vector = false;
  if (!header.is_array)
    header.entries = count(reader, fields, "the number of entries", most_entries);
}

void read_matrix_sizes(const LineReader& reader, Fields& fields, Header& header) {
  const std::int64_t rows = count(reader, fields, "the number of rows", largest_dimension);
  const std::int64_t columns = count(reader, fields, "the number of columns", largest_dimension);
  if (header.symmetry != Symmetry::general && rows != columns) {
    reader.fail(
        fmt::format("a symmetric or skew matrix must be square, not {} by {}", rows, columns));
  }
  if (!header.is_array) {
    header.entries = count(reader, fields, "the number of entries", most_entries);
  } else if (rows * columns > most_entries) {
    reader.fail(fmt::format("a {} by {} array is past the limit of {} entries", rows, columns,
                            most_entries));
  } else if (header.symmetry == Symmetry::general) {
    header.entries = rows * columns;
  } else {
    header.entries = rows * (rows + (header.symmetry == Symmetry::skew ? -1 : 1)) / 2;
  }
  header.rows = static_cast<Index>(rows);
  header.columns = static_cast<Index>(columns);
}

}  // namespace

void check_empty_rows(const LineReader& reader, std::int64_t rows, std::int64_t entries) {
  if (rows <= 2 * entries + most_empty_rows) return;
  reader.fail(fmt::format("{} rows for {} entries is past the limit of {} empty rows", rows,
                          entries, most_empty_rows));
}

std::optional<Fields> next_fields(LineReader& reader) {
  while (const std::optional<std::string_view> line = reader.next()) {
    const Fields fields(reader, *line);
    if (!fields.at_end()) return fields;
  }
  return std::nullopt;
}

Header read_header(LineReader& reader) {
  Header header;
  read_banner(reader, header);
  std::optional<Fields> fields = next_fields(reader);
  if (!fields) reader.fail("the file is cut off before its size line");
  header.is_vector ? read_vector_sizes(reader, *fields, header)
                   : read_matrix_sizes(reader, *fields, header);
  fields->expect_end("the sizes");
  check_empty_rows(reader, header.rows, header.entries);
  return header;
}

void refuse_other_formats(Source& source) {
  if (const std::optional<OtherFormat> format = other_format(source.start())) {
    throw InputError(fmt::format("{}: no Matrix Market banner: this is {}; {}", source.name(),
                                 format->name, format->advice));
  }
}

}  // namespace laptime::detail
