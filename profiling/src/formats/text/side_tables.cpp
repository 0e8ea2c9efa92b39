#include "formats/text/side_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/text/cells.hpp"
#include "model/rates.hpp"

namespace laptime::detail {
namespace {

void write_with_rest(Page& page, Grid& grid, std::size_t entries, std::size_t most) {
  if (entries > most) grid.add_row(0, fmt::format("and {} more", entries - most), {});
  if (grid.has_rows()) page.table(grid);
}

std::string path_of_short_names(const Section& section, const Row& row) {
  std::string path;
  for (const Region* region : section.lineage(row)) {
    path.append(path.empty() ? "" : " > ").append(section.brief_name(*region));
  }
  return path;
}

}  // namespace

void write_counters(Page& page, const Section& section, const std::vector<const Row*>& rows,
                    std::size_t most) {
  Grid grid("Counter", {"Count", "Per call", "Rate", "Each"});
  const Row* listed = nullptr;
  std::size_t counts = 0;
  for (const Row* row : rows) {
    for (const Count& count : row->counts) {
      if (count.is_inherited || counts++ >= most) continue;
      if (std::exchange(listed, row) != row)
        grid.add_row(0, path_of_short_names(section, *row), {});
      const std::array<std::string, 4> cells = count_cells(*row, count);
      grid.add_row(1, count.name, {cells.begin(), cells.end()});
    }
  }
  write_with_rest(page, grid, counts, most);
}

void write_spans(Page& page, const Section& section, std::size_t most) {
  std::vector<const Region*> spans;
  for (const Region& span : section.summary.spans) spans.push_back(&span);
  if (spans.size() > most) {
    std::stable_sort(spans.begin(), spans.end(), [](const Region* left, const Region* right) {
      return left->host.total_ms > right->host.total_ms;
    });
    spans.resize(most);
  }
  Grid grid("Span", {"Calls", "Host", "GB/s", "GFLOP/s", "First", "Min", "Median", "P99", "Max"});
  for (const Region* span : spans) {
    grid.add_row(0, name_cell(section, *span),
                 Cells{std::to_string(span->calls), time_cell(span->host, span->host.total_ms)} +
                     rate_cells(span->host, span_rates(*span).value_or(Rates{})) +
                     (span->calls > 1 ? distribution_cells(span->host) : Cells{}));
  }
  write_with_rest(page, grid, section.summary.spans.size(), most);
}

void write_timer(Page& page, const Section& section) {
  const std::optional<TimerSpans>& timer = section.summary.timer;
  if (!timer) return;
  Grid grid("Timer", {"Calls", "Total", "First", "Min", "Median", "P99", "Max"});
  grid.add_row(0, "(timer)",
               Cells{std::to_string(timer->calls), time_cell(*timer, timer->total_ms)} +
                   (timer->calls > 1 ? distribution_cells(*timer) : Cells{}));
  page.table(grid);
}

}  // namespace laptime::detail
