#pragma once

#include "formats/text/grid.hpp"

namespace laptime::detail {

/// Lays out a report's parts for a terminal or as Markdown. Any text that it is given stays text.
class Page {
 public:
  enum class Style { terminal, markdown };

  Page(std::ostream& out, Style style) : out_(out), style_(style) {}

  /// Each of these starts after a blank line.
  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void table(const Grid& grid);
  /// Lines that belong together, indented under their title if they have one. There may be none.
  void list(const std::vector<std::string>& items, std::string_view title = "");

 private:
  void start_part();

  std::ostream& out_;
  Style style_;
  bool is_blank_ = true;
};

}  // namespace laptime::detail
