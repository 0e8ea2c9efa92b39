#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ostream>

#include "formats/diff/diff_formats.hpp"
#include "formats/diff/diff_text.hpp"
#include "formats/text/markdown.hpp"

namespace laptime::detail {
namespace {

/// A long table is cut short, but keeps its regressions as far as it can.
void write_as_markdown(std::ostream& out, const DiffTable& table) {
  constexpr std::size_t most_of_a_kind = 50;
  if (table.rows.empty()) return;
  out << fmt::format("| {} | {} |\n|---|", table.name_heading, fmt::join(table.headings, " | "));
  for (std::size_t column = 0; column < table.headings.size(); ++column) out << "--:|";
  out << '\n';
  std::size_t regressions = 0;
  std::size_t others = 0;
  std::size_t left_out = 0;
  for (const DiffTable::Row& row : table.rows) {
    if (++(row.regressed ? regressions : others) > most_of_a_kind) {
      ++left_out;
      continue;
    }
    std::vector<std::string> cells;
    for (const std::string& cell : row.cells) cells.push_back(markdown_text(cell));
    cells.resize(table.headings.size());
    if (row.regressed) cells[0] = "**" + cells[0] + "**";
    out << fmt::format("| {}{} | {} |\n", row.depth > 0 ? "&emsp;" : "", markdown_text(row.name),
                       fmt::join(cells, " | "));
  }
  out << '\n';
  if (left_out > 0) out << fmt::format("{} smaller row(s) are left out.\n\n", left_out);
}

}  // namespace

void write_diff_markdown(std::ostream& out, const Diff& diff) {
  const DiffText text = text_of(diff);
  out << "### laptime diff: " << to_string(diff.verdict) << "\n\n";
  for (const std::string& paragraph : text.opening) out << markdown_paragraph(paragraph) << "\n\n";
  write_as_markdown(out, text.regions);
  write_as_markdown(out, text.counters);
  for (const std::string& paragraph : text.closing) out << markdown_paragraph(paragraph) << "\n\n";
  out << fmt::format("**{}**: {}\n", to_string(diff.verdict),
                     markdown_text(fmt::format("{}", fmt::join(diff.reasons, "; "))));
}

}  // namespace laptime::detail
