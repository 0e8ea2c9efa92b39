#include "formats/text/side_tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "formats/text/cells.hpp"
#include "model/kernels.hpp"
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

/// Keeps the `most` items of the greatest weight, in their order. Gives how many there were.
template <class Item, class Weight>
std::size_t keep_heaviest(std::vector<Item>& items, std::size_t most, Weight weight) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t left, std::size_t right) {
    return weight(items[left]) > weight(items[right]);
  });
  order.resize(std::min(most, order.size()));
  std::sort(order.begin(), order.end());
  std::vector<Item> kept;
  for (const std::size_t index : order) kept.push_back(items[index]);
  return std::exchange(items, std::move(kept)).size();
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

void write_device_use(Page& page, const Section& section, const std::vector<const Row*>& rows,
                      std::size_t most) {
  std::vector<const Row*> busy;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(busy),
               [](const Row* row) { return has_device_use(row->region); });
  const std::size_t all = keep_heaviest(busy, most, [](const Row* row) {
    return std::pair(row->region.idle_ms.value_or(0), row->region.busy_ms);
  });
  Grid grid("Device time", {"Busy", "Idle", "Idle share"});
  for (const Row* row : busy) {
    grid.add_row(0, path_of_short_names(section, *row), device_use_cells(row->region));
  }
  write_with_rest(page, grid, all, most);
}

void write_kernels(Page& page, const Section& section, const std::vector<const Row*>& rows,
                   std::size_t most) {
  std::vector<std::pair<const Row*, const KernelTimes*>> kernels;
  for (const Row* row : rows) {
    for (const KernelTimes& kernel : row->region.kernels) kernels.emplace_back(row, &kernel);
  }
  const std::size_t all =
      keep_heaviest(kernels, most, [](const auto& entry) { return entry.second->total_ms; });
  Grid grid("Kernel", {"Calls", "Total", "Mean", "Std dev", "Min", "Max"});
  const Row* listed = nullptr;
  for (const auto& [row, kernel] : kernels) {
    if (std::exchange(listed, row) != row) grid.add_row(0, path_of_short_names(section, *row), {});
    grid.add_row(1, section.short_names.of(kernel->name), launch_cells(row->region, *kernel));
  }
  write_with_rest(page, grid, all, most);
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
