#include "formats/text/markdown.hpp"

#include <algorithm>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

bool is_letter_or_digit(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         (letter >= '0' && letter <= '9');
}

bool needs_backslash(const std::string& text, std::size_t at) {
  // Inside a word, as in MPI_Wait, an underscore means nothing.
  if (text[at] == '_') {
    return at == 0 || !is_letter_or_digit(text[at - 1]) || !is_letter_or_digit(text[at + 1]);
  }
  const bool starts_link =
      text.compare(at, 3, "://") == 0 || (at >= 3 && text.compare(at - 3, 4, "www.") == 0);
  return starts_link || std::string_view("\\`*[]|~#$").find(text[at]) != std::string_view::npos;
}

}  // namespace

std::string markdown_text(std::string_view text) {
  const std::string shown = printable(text);
  std::string escaped;
  for (std::size_t at = 0; at < shown.size(); ++at) {
    switch (shown[at]) {
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '&':
        escaped += "&amp;";
        break;
      case '@':  // The zero-width space keeps a forge from notifying the user "@halo".
        escaped += "@&#8203;";
        break;
      default:
        escaped.append(needs_backslash(shown, at) ? "\\" : "") += shown[at];
    }
  }
  return escaped;
}

std::string markdown_paragraph(std::string_view text) {
  std::string line = markdown_text(text.substr(std::min(text.find_first_not_of(' '), text.size())));
  const std::size_t after_digits = line.find_first_not_of("0123456789");
  const std::string_view marks = after_digits == 0 ? "-+=" : ".)";
  if (after_digits != std::string::npos && marks.find(line[after_digits]) != std::string::npos) {
    line.insert(after_digits, 1, '\\');
  }
  return line;
}

}  // namespace laptime::detail
