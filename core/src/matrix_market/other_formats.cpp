#include "matrix_market/other_formats.hpp"

#include <algorithm>
#include <array>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

using namespace std::string_view_literals;

constexpr const char* unpack = "unpack it first";
constexpr const char* convert = "save it as Matrix Market, for instance with scipy.io.mmwrite";
constexpr const char* recode = "save it as ASCII or UTF-8";

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  OtherFormat format;
};

constexpr std::array<Signature, 17> signatures{{
    {257, "ustar\0"sv, {"a tar archive", unpack, true}},
    {257, "ustar  \0"sv, {"a tar archive", unpack, true}},
    {0, "PK\x03\x04", {"a zip archive", unpack, true}},
    {0, "BZh", {"a bzip2 file", unpack, true}},
    {0, "\xFD\x37zXZ", {"an xz file", unpack, true}},
    {0, "\x28\xB5\x2F\xFD", {"a zstd file", unpack, true}},
    {0, "7z\xBC\xAF", {"a 7-Zip archive", unpack}},
    {0, "\x1F\x8B", {"a gzip file inside another compressed file", unpack}},
    {0, "MATLAB 5.0 MAT", {"a MATLAB file", convert}},
    {0, "MATLAB 7.3 MAT", {"a MATLAB file", convert}},
    {0, "\x89HDF", {"an HDF5 file", convert}},
    {0, "\x93NUMPY", {"a NumPy file", convert}},
    {0, "\0\x12\x7B"sv, {"a PETSc binary file", convert}},
    {0, "\0\0\0\0\0\x12\x7B"sv, {"a PETSc binary file", convert}},
    {0, "%PDF-", {"a PDF document", "give the matrix itself"}},
    {0, "\xFF\xFE", {"UTF-16 or UTF-32 text", recode}},
    {0, "\xFE\xFF", {"UTF-16 text", recode}},
}};

/// Removes the first line from `text`, and gives it without its indentation.
std::string_view take_line(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  return line;
}

/// After a title come a line of counts, then the matrix's type, such as RUA, and its sizes.
bool is_harwell_boeing(std::string_view start) {
  take_line(start);
  const auto holds_counts = [](std::string_view text) {
    return text.find_first_of("0123456789") != std::string_view::npos &&
           text.find_first_not_of("0123456789 \r") == std::string_view::npos;
  };
  if (!holds_counts(take_line(start))) return false;
  const std::string line = lower_case(take_line(start));
  return line.size() > 3 && line.find_first_of("rcpiq") == 0 &&
         line.find_first_of("suhzr", 1) == 1 && line.find_first_of("ae", 2) == 2 &&
         holds_counts(std::string_view(line).substr(3));
}

bool is_control_byte(char byte) {
  const bool is_in_text = (byte >= '\t' && byte <= '\r') || byte == '\x1B';
  return static_cast<unsigned char>(byte) < ' ' && !is_in_text;
}

}  // namespace

std::optional<OtherFormat> other_format(std::string_view start) {
  for (const Signature& signature : signatures) {
    if (start.size() > signature.offset &&
        start.substr(signature.offset, signature.bytes.size()) == signature.bytes) {
      return signature.format;
    }
  }
  // Anything may follow a banner, as in a comment.
  const std::string_view before_banner = start.substr(0, lower_case(start).find("matrixmarket"));
  if (std::any_of(before_banner.begin(), before_banner.end(), is_control_byte))
    return OtherFormat{"a binary file", convert};
  if (is_harwell_boeing(before_banner)) {
    return OtherFormat{"a Harwell-Boeing or Rutherford-Boeing file",
                       "download the Matrix Market version, or convert it, for instance with "
                       "scipy.io.hb_read and mmwrite"};
  }
  return std::nullopt;
}

}  // namespace laptime::detail
