#include "matrix_market/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

/// Also reads a leading plus, and Fortran's exponents: 1D-3, and 1.0-100 where three digits
/// leave no room for the letter.
std::optional<double> parse_leniently(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  std::string text = lower_case(word);
  std::replace(text.begin(), text.end(), 'd', 'e');
  const std::size_t sign = text.find_first_of("+-", 1);
  if (sign != std::string::npos && text[sign - 1] != 'e' && sign + 4 == text.size() &&
      text.find('.') < sign) {
    text.insert(sign, 1, 'e');
  }
  double value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (stop != text.data() + text.size()) return std::nullopt;
  if (error == std::errc::result_out_of_range)
    return text.find("e-") != std::string::npos ? 0 : HUGE_VAL;
  return value;
}

}  // namespace

std::string excerpt(std::string_view text) {
  if (text.find('\0') != std::string_view::npos || valid_utf8(text) != text)
    return "(binary data, or text in another encoding)";
  std::size_t length = std::min<std::size_t>(text.size(), 40);
  // Not in the middle of a character.
  while (length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  return fmt::format("\"{}{}\"", printable(text.substr(0, length)),
                     length < text.size() ? "..." : "");
}

std::string_view Fields::word(const char* what) {
  if (at_end()) reader_.fail(fmt::format("{} is missing: the line is cut off or incomplete", what));
  const auto length =
      static_cast<std::size_t>(std::find_if(rest_.begin(), rest_.end(), is_blank) - rest_.begin());
  const std::string_view text = rest_.substr(0, length);
  rest_.remove_prefix(length);
  skip_blanks();
  return text;
}

template <class Number>
bool Fields::take_plain(Number& number) noexcept {
  const char* const end = rest_.data() + rest_.size();
  const auto [stop, error] = std::from_chars(rest_.data(), end, number);
  if (error != std::errc{} || (stop != end && !is_blank(*stop) && *stop != '%')) return false;
  rest_.remove_prefix(static_cast<std::size_t>(stop - rest_.data()));
  skip_blanks();
  return true;
}

std::int64_t Fields::whole_number(const char* what) {
  std::int64_t number = 0;
  if (take_plain(number)) return number;
  // R and MATLAB write 100000 as 1e+05.
  const std::string_view text = word(what);
  const std::optional<double> real = parse_leniently(text);
  if (!real || *real != std::floor(*real)) {
    reader_.fail(fmt::format("{} {} is not a whole number", what, excerpt(text)));
  }
  if (std::abs(*real) > 1e18)
    reader_.fail(fmt::format("{} {} is far past the limit", what, excerpt(text)));
  return static_cast<std::int64_t>(*real);
}

double Fields::value() {
  double number = 0;
  if (!take_plain(number)) {
    const std::string_view text = word("the value");
    const std::optional<double> real = parse_leniently(text);
    if (!real) {
      reader_.fail(fmt::format(
          "the value {} is not a number{}", excerpt(text),
          text.find(',') != std::string_view::npos ? "; use a decimal point and no commas" : ""));
    }
    number = *real;
  }
  if (!std::isfinite(number)) reader_.fail("the value is not finite: NaN, infinity or too large");
  return number;
}

void Fields::expect_end(const char* after) {
  if (!at_end()) reader_.fail(fmt::format("unexpected {} after {}", excerpt(word("")), after));
}

}  // namespace laptime::detail
