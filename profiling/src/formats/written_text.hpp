#pragma once

#include <algorithm>
#include <sstream>

namespace laptime::detail {

/// What `write(out)` writes.
template <class Write>
std::string text_written_by(Write write) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);  // Else a lack of memory would silently cut the text off.
  write(out);
  return out.str();
}

template <class Write>
std::size_t lines_written_by(Write write) {
  const std::string text = text_written_by(write);
  return static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

}  // namespace laptime::detail
