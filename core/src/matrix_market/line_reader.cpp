#include "matrix_market/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <laptime/profiling/error.hpp>

namespace laptime::detail {
namespace {

constexpr std::size_t longest_line = std::size_t{1} << 20;

}  // namespace

LineReader::LineReader(Source& source) : source_(source), buffer_(longest_line) {}

void LineReader::fail(std::string_view cause) const {
  // Text copied from a web page has them, and no message would show them.
  const bool has_no_break_space = line_.find("\xC2\xA0") != std::string_view::npos;
  fail_at(line_number_,
          has_no_break_space ? "the line has a no-break space: use plain ones" : cause);
}

void LineReader::fail_at(std::size_t line, std::string_view cause) const {
  throw InputError(fmt::format("{}:{}: {}", source_.name(), std::max<std::size_t>(line, 1), cause));
}

bool LineReader::refill() {
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  if (end_ == buffer_.size())
    fail_at(line_number_ + 1, "the line is longer than the limit of 1 MiB");
  const std::size_t count = source_.read(buffer_.data() + end_, buffer_.size() - end_);
  end_ += count;
  return count > 0;
}

std::optional<std::string_view> LineReader::next() {
  line_ = {};
  if (after_carriage_return_ && (begin_ < end_ || refill()) && buffer_[begin_] == '\n') ++begin_;
  std::size_t length = 0;
  bool is_terminated = false;
  do {
    const char* const line = buffer_.data() + begin_;
    const char* const stop = std::find_if(line + length, line + (end_ - begin_), [](char letter) {
      return letter == '\n' || letter == '\r';
    });
    length = static_cast<std::size_t>(stop - line);
    is_terminated = begin_ + length < end_;
  } while (!is_terminated && refill());
  after_carriage_return_ = is_terminated && buffer_[begin_ + length] == '\r';
  if (!is_terminated && length == 0) return std::nullopt;
  line_ = {buffer_.data() + begin_, length};
  begin_ += length + (is_terminated ? 1 : 0);
  ++line_number_;
  return line_;
}

}  // namespace laptime::detail
