#include "formats/text/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "formats/text/markdown.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

constexpr std::size_t line_width = 100;
constexpr std::size_t deepest_indent = 12;
constexpr std::size_t column_gap = 2;

/// Terminal columns, as fmt reckons them when it pads.
std::size_t display_width(std::string_view text) {
  const std::size_t field = 2 * text.size();
  return field - (fmt::formatted_size("{:<{}}", text, field) - text.size());
}

/// How many bytes of valid UTF-8 fit in `columns`.
std::size_t bytes_fitting(std::string_view text, std::size_t columns) {
  std::size_t size = 0;
  for (std::size_t used = 0; size < text.size();) {
    std::size_t next = size + 1;
    while (next < text.size() && (text[next] & 0xC0) == 0x80) ++next;
    used += next == size + 1 ? 1 : display_width(text.substr(size, next - size));
    if (used > columns) break;
    size = next;
  }
  return size;
}

void write_lines(std::ostream& out, std::string_view text, std::size_t indent) {
  for (std::size_t margin = indent; !text.empty(); margin = indent + column_gap) {
    std::size_t size = bytes_fitting(text, line_width - margin);
    const std::size_t space = text.rfind(' ', size);
    const bool at_space = size < text.size() && space != std::string_view::npos && space > size / 2;
    if (at_space) size = space;
    out << std::string(margin, ' ') << text.substr(0, size) << '\n';
    text.remove_prefix(size + (at_space ? 1 : 0));
  }
}

}  // namespace

Grid::Grid(std::string name_heading, std::vector<std::string> headings) : widths_(headings.size()) {
  const std::size_t width = name_heading.size();
  lines_.push_back({0, std::move(name_heading), width, std::move(headings)});
}

void Grid::add_row(std::size_t depth, std::string_view name, std::vector<std::string> cells) {
  cells.resize(widths_.size());
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (cells[column].empty()) continue;
    widths_[column] =
        std::max({widths_[column], cells[column].size(), lines_[0].cells[column].size()});
  }
  std::string shown = printable(name);
  if (depth > deepest_indent) shown.insert(0, fmt::format("[{}] ", depth + 1));
  const std::size_t indent = column_gap * std::min(depth, deepest_indent);
  const std::size_t width = indent + display_width(shown);
  lines_.push_back({indent, std::move(shown), width, std::move(cells)});
}

std::size_t Grid::room_for_names() const {
  std::size_t figures_width = 0;
  for (const std::size_t width : widths_) figures_width += width > 0 ? width + column_gap : 0;
  return line_width - std::min(figures_width, line_width);
}

void Grid::make_room(const std::vector<std::string_view>& headings) {
  const auto names_too_long = [&] {
    const std::size_t room = room_for_names();
    return std::count_if(lines_.begin(), lines_.end(),
                         [&](const Line& line) { return line.width > room; });
  };
  std::vector<std::size_t> best = widths_;
  auto fewest = names_too_long();
  for (const std::string_view heading : headings) {
    for (std::size_t column = 0; column < widths_.size(); ++column) {
      if (lines_[0].cells[column] == heading) widths_[column] = 0;
    }
    if (const auto too_long = names_too_long(); too_long < fewest) {
      fewest = too_long;
      best = widths_;
    }
  }
  widths_ = std::move(best);
}

void Grid::write_markdown(std::ostream& out) const {
  std::string rule = "|:--|";
  for (const std::size_t width : widths_) rule += width > 0 ? "--:|" : "";
  for (const Line& line : lines_) {
    out << "| ";
    for (std::size_t space = 0; space < line.indent; ++space) out << "&nbsp;";
    out << markdown_text(line.name) << " |";
    for (std::size_t column = 0; column < widths_.size(); ++column) {
      if (widths_[column] > 0) out << ' ' << markdown_text(line.cells[column]) << " |";
    }
    out << '\n';
    if (&line == &lines_.front()) out << rule << '\n';
  }
}

void Grid::write(std::ostream& out) const {
  const std::size_t room = room_for_names();
  std::size_t name_width = 0;
  for (const Line& line : lines_) {
    if (line.width <= room) name_width = std::max(name_width, line.width);
  }
  std::string text;
  for (const Line& line : lines_) {
    if (line.width <= name_width) {
      text.assign(line.indent, ' ').append(line.name).append(name_width - line.width, ' ');
    } else {
      write_lines(out, line.name, line.indent);
      text.assign(name_width, ' ');
    }
    for (std::size_t column = 0; column < widths_.size(); ++column) {
      if (widths_[column] == 0) continue;
      text.append(widths_[column] + column_gap - line.cells[column].size(), ' ')
          .append(line.cells[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    out << text << '\n';
  }
}

void write_wrapped(std::ostream& out, std::string_view text, std::size_t indent) {
  write_lines(out, printable(text), indent);
}

}  // namespace laptime::detail
