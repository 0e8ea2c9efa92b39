#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

/// Text laid out for a terminal, never wider than 100 columns.
namespace laptime::detail {

/// A table with a name on the left and right-aligned figures. A column with no entry is left out,
/// and a name too long for its column gets lines of its own rather than being cut.
class Grid {
 public:
  Grid(std::string name_heading, std::vector<std::string> headings);

  /// `name` may be any text; `cells` are ASCII.
  void add_row(std::size_t depth, std::string_view name, std::vector<std::string> cells);
  bool has_rows() const noexcept { return lines_.size() > 1; }

  /// Leaves out the columns with these headings, in this order, as far as that saves lines.
  void make_room(const std::vector<std::string_view>& headings);

  void write(std::ostream& out) const;
  void write_markdown(std::ostream& out) const;

 private:
  struct Line {
    std::size_t indent;
    std::string name;
    std::size_t width;  ///< Of both.
    std::vector<std::string> cells;
  };

  std::size_t room_for_names() const;

  std::vector<Line> lines_;
  std::vector<std::size_t> widths_;
};

/// Writes any text as a paragraph, with later lines indented further than the first.
void write_wrapped(std::ostream& out, std::string_view text, std::size_t indent = 0);

}  // namespace laptime::detail
