#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "matrix_market/source.hpp"

namespace laptime::detail {

/// The lines of a source, ended by LF, CRLF or CR. Throws InputError.
class LineReader {
 public:
  explicit LineReader(Source& source);

  /// Valid until the next call; empty at the end of the file.
  std::optional<std::string_view> next();

  std::size_t line_number() const noexcept { return line_number_; }

  /// Throws InputError as "file:line: cause".
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_at(std::size_t line, std::string_view cause) const;

 private:
  bool refill();

  Source& source_;
  std::vector<char> buffer_;
  std::string_view line_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t line_number_ = 0;
  bool after_carriage_return_ = false;
};

}  // namespace laptime::detail
