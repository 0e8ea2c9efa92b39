#include <fmt/format.h>

#include <ostream>

#include "formats/diff/diff_text.hpp"
#include "formats/text/grid.hpp"
#include "model/text.hpp"

namespace laptime {
namespace {

void write_as_grid(std::ostream& out, const detail::DiffTable& table) {
  if (table.rows.empty()) return;
  detail::Grid grid(table.name_heading, table.headings);
  for (const auto& row : table.rows) grid.add_row(row.depth, row.name, row.cells);
  grid.write(out << '\n');
}

/// Scripts read the last line, so it holds the verdict and as many reasons as fit. Others go above.
void write_verdict(std::ostream& out, const Diff& diff) {
  constexpr std::size_t line_width = 100;
  std::string line =
      fmt::format("{}: {}", to_string(diff.verdict), detail::printable(diff.reasons[0]));
  for (std::size_t index = 1; index < diff.reasons.size(); ++index) {
    const std::string reason = "; " + detail::printable(diff.reasons[index]);
    if (line.size() + reason.size() <= line_width) {
      line += reason;
    } else {
      detail::write_wrapped(out, "Also: " + diff.reasons[index] + '.');
    }
  }
  if (line.size() > line_width) line = fmt::format("{:.{}}...", line, line_width - 3);
  out << line << '\n';
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Diff& diff) {
  const detail::DiffText text = detail::text_of(diff);
  for (const std::string& paragraph : text.opening) detail::write_wrapped(out, paragraph);
  write_as_grid(out, text.regions);
  write_as_grid(out, text.counters);
  if (!text.closing.empty()) out << '\n';
  for (const std::string& paragraph : text.closing) detail::write_wrapped(out, paragraph);
  if (!diff.reasons.empty()) write_verdict(out << '\n', diff);
  return out;
}

}  // namespace laptime
