#include "formats/text/page.hpp"

#include <ostream>
#include <utility>

#include "formats/text/markdown.hpp"

namespace laptime::detail {

void Page::start_part() {
  if (!std::exchange(is_blank_, false)) out_ << '\n';
}

void Page::heading(std::string_view text) {
  if (style_ == Style::terminal) return paragraph(text);
  start_part();
  out_ << "## " << markdown_text(text) << '\n';
}

void Page::paragraph(std::string_view text) {
  start_part();
  if (style_ == Style::terminal) return write_wrapped(out_, text);
  out_ << markdown_paragraph(text) << '\n';
}

void Page::table(const Grid& grid) {
  start_part();
  if (style_ == Style::terminal) return grid.write(out_);
  grid.write_markdown(out_);
}

void Page::list(const std::vector<std::string>& items, std::string_view title) {
  if (items.empty()) return;
  if (title.empty()) {
    start_part();
  } else {
    paragraph(title);
  }
  for (const std::string& item : items) {
    if (style_ == Style::terminal) {
      write_wrapped(out_, item, title.empty() ? 0 : 2);
    } else {
      out_ << "- " << markdown_paragraph(item) << '\n';
    }
  }
}

}  // namespace laptime::detail
