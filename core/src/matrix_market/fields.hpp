#pragma once

#include <cstdint>

#include "matrix_market/line_reader.hpp"

namespace laptime::detail {

/// The words and numbers of one line, up to a % comment. Errors name the reader's current line.
class Fields {
 public:
  Fields(const LineReader& reader, std::string_view line) noexcept : reader_(reader), rest_(line) {
    skip_blanks();
  }

  bool at_end() const noexcept { return rest_.empty() || rest_.front() == '%'; }

  /// `what` names the field in errors.
  std::string_view word(const char* what);
  std::int64_t whole_number(const char* what);
  double value();
  void expect_end(const char* after);

 private:
  static bool is_blank(char letter) noexcept {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
  }
  void skip_blanks() noexcept {
    while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  }

  /// Takes a number in its usual spelling, without looking for the end of the word first.
  template <class Number>
  bool take_plain(Number& number) noexcept;

  const LineReader& reader_;
  std::string_view rest_;
};

/// A short excerpt of the user's text, in quotes. Bytes that are no text are only described.
std::string excerpt(std::string_view text);

}  // namespace laptime::detail
