#include "formats/text/tree_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/text/cells.hpp"
#include "model/merge.hpp"
#include "model/rank_spread.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

/// A line's name, and a row with its figures.
class LineFigures {
 public:
  LineFigures(const Section& section, const TreeLine& line) : row_(line.rows[0]) {
    if (!line.is_folded) {
      name_ = name_cell(section, row_->region);
      if (line.hidden_inside > 0) name_ += fmt::format(" (+{})", line.hidden_inside);
      return;
    }
    RegionSum regions;
    for (const Row* row : line.rows) regions.add(row->region);
    folded_.region = regions.sum();
    folded_.region.name = counted(line.rows.size(), "other");
    folded_.region.lane = row_->region.lane;
    folded_.depth = row_->depth;
    folded_.on_device = row_->on_device;
    folded_.spread = spread_over_ranks(section, line.rows);
    name_ = name_cell(section, folded_.region);
    row_ = nullptr;
  }

  const Row& row() const { return row_ != nullptr ? *row_ : folded_; }
  const std::string& name() const { return name_; }

 private:
  const Row* row_;
  Row folded_;
  std::string name_;
};

const char* resolution_mark(const Row& row, bool on_device) {
  return row.near_resolution && row.on_device == on_device ? "*" : "";
}

std::string device_cell(const Row& row) {
  if (const auto& device = row.region.device) {
    return time_cell(*device, device->total_ms) + resolution_mark(row, true);
  }
  if (row.device_sum) return '=' + format_total(*row.device_sum);
  return row.on_device ? "-" : "";
}

Cells total_cells(const Section& section, const ThreadGroup& group, const Row& row) {
  const Region& region = row.region;
  const Times* times = row.times();
  const std::string host =
      time_cell(region.host, region.host.total_ms) + resolution_mark(row, false);
  // The section's clock comes first, and the grid leaves out the Host column that stays empty.
  return Cells{std::to_string(region.calls),
               section.on_device ? "" : host,
               device_cell(row),
               times != nullptr ? marked(*times, format_duration(times->self_ms)) : "-",
               times != nullptr ? share_cell(*times, times->total_ms, group.base(row)) : "-",
               section.on_device ? host : "",
               region.wait_ms > 0 ? format_duration(region.wait_ms) : ""} +
         rate_cells(row);
}

Cells per_call_cells(const TreeLine& line) {
  const Row& row = *line.rows[0];
  const Times* times = row.times();
  if (line.is_folded || times == nullptr || row.region.calls <= 1) return {};
  if (!times->estimated) return distribution_cells(*times);
  return distribution_cells(*times) +
         Cells{std::to_string(row.region.timed_calls),
               has_error_figure(*times) ? format_duration(times->error_ms) : "unknown"};
}

Cells spread_cells(const Section& section, const RankSpread& spread, bool estimated) {
  Cells cells{ranks_cell(section, spread)};
  if (spread.ranks == 0) return {"-"};
  for (const double ms : {spread.min_ms, spread.mean_ms, spread.max_ms}) {
    cells.push_back(format_total({ms, 0, estimated}));
  }
  return cells + Cells{std::to_string(spread.slowest_rank), imbalance_cell(spread)};
}

Grid per_rank_grid(const std::string& clocks) {
  return {clocks.empty() ? "Per rank" : fmt::format("Per rank ({})", clocks),
          {"Ranks", "Min", "Mean", "Max", "Slowest rank", "Imbalance"}};
}

const char* name_of_all(const ThreadGroup& group) {
  if (group.threads == ThreadGroup::Threads::all) return "(all regions)";
  return group.threads == ThreadGroup::Threads::main ? "(main thread)" : "(worker threads)";
}

void write_hosts_per_rank(Page& page, const Section& section, const Trees& trees) {
  Grid grid = per_rank_grid("host");
  for (const std::vector<TreeLine>& lines : trees) {
    for (const TreeLine& line : lines) {
      const LineFigures figures(section, line);
      grid.add_row(figures.row().depth, figures.name(),
                   spread_cells(section, spread_over_ranks(section, line.rows, RankFigure::host),
                                figures.row().region.host.estimated));
    }
  }
  if (grid.has_rows()) page.table(grid);
}

Cells rank_summary_cells(const Section& section, const ThreadGroup& group, const TreeLine& line,
                         const Row& row) {
  const RankSpread& spread = row.spread;
  Cells cells{std::to_string(row.region.calls)};
  if (const Times* times = row.times()) {
    const char* mark = resolution_mark(row, row.on_device);
    cells = cells + Cells{time_cell(*times, spread.max_ms) + mark,
                          time_cell(*times, spread.mean_ms) + mark,
                          share_cell(*times, times->total_ms, group.base(row)),
                          std::to_string(spread.slowest_rank),
                          imbalance_cell(spread),
                          spread.ranks < section.job_ranks() ? ranks_cell(section, spread) : ""};
  } else {
    cells = cells + Cells{"-", "-", "-", "", "", ""};
  }
  if (!section.on_device) return cells;
  const RankSpread host = spread_over_ranks(section, line.rows, RankFigure::host);
  return cells +
         Cells{time_cell(row.region.host, host.max_ms), time_cell(row.region.host, host.mean_ms)};
}

}  // namespace

void write_totals(Page& page, const Section& section, const Trees& trees, Columns columns) {
  for (std::size_t index = 0; index < trees.size(); ++index) {
    const ThreadGroup& group = section.groups[index];
    Grid grid(
        group.threads == ThreadGroup::Threads::workers ? "On worker threads" : "Region",
        {"Calls", "Host", "Device", "Self", "Share", "Host", "Waiting", "GB/s", "GFLOP/s", "Peak"});
    for (const TreeLine& line : trees[index]) {
      const LineFigures figures(section, line);
      grid.add_row(figures.row().depth, figures.name(), total_cells(section, group, figures.row()));
    }
    if (columns == Columns::those_that_fit) grid.make_room({"GFLOP/s", "GB/s", "Peak", "Self"});
    if (grid.has_rows()) page.table(grid);
  }
}

void write_per_call(Page& page, const Section& section, const Trees& trees) {
  Grid grid(fmt::format("Per call ({})", describe_clocks(section)),
            {"First", "Min", "Median", "P99", "Max", "Timed", "Total +/-"});
  // Regions with nothing to show are listed only to keep the tree's shape.
  std::vector<const Row*> unlisted;
  for (const std::vector<TreeLine>& lines : trees) {
    for (const TreeLine& line : lines) {
      const Row& row = *line.rows[0];
      while (!unlisted.empty() && unlisted.back()->depth >= row.depth) unlisted.pop_back();
      const Cells cells = per_call_cells(line);
      if (cells == Cells(cells.size())) {
        unlisted.push_back(&row);
        continue;
      }
      for (const Row* outer : unlisted)
        grid.add_row(outer->depth, section.brief_name(outer->region), {});
      unlisted.clear();
      grid.add_row(row.depth, section.brief_name(row.region), cells);
    }
  }
  if (grid.has_rows()) page.table(grid);
}

void write_per_rank(Page& page, const Section& section, const Trees& trees) {
  Grid grid = per_rank_grid(section.rows.empty() ? "" : describe_clocks(section));
  for (std::size_t index = 0; index < trees.size(); ++index) {
    if (trees[index].empty()) continue;
    const ThreadGroup& group = section.groups[index];
    grid.add_row(0, name_of_all(group), spread_cells(section, group.spread, group.total.estimated));
    for (const TreeLine& line : trees[index]) {
      const LineFigures figures(section, line);
      const Row& row = figures.row();
      grid.add_row(
          row.depth, line.is_folded ? figures.name() : section.brief_name(row.region),
          spread_cells(section, row.spread, row.times() != nullptr && row.times()->estimated));
    }
  }
  if (const auto& timer = section.summary.timer) {
    grid.add_row(0, "(timer)", spread_cells(section, section.timer_spread, timer->estimated));
  }
  if (grid.has_rows()) page.table(grid);
  if (section.on_device) write_hosts_per_rank(page, section, trees);
}

void write_rank_summary(Page& page, const Section& section, const Trees& trees) {
  for (std::size_t index = 0; index < trees.size(); ++index) {
    const ThreadGroup& group = section.groups[index];
    Grid grid(group.threads == ThreadGroup::Threads::workers ? "On worker threads" : "Region",
              {"Calls", "Max", "Mean", "Share", "Slowest", "Imbalance", "Ranks", "Host max",
               "Host mean"});
    for (const TreeLine& line : trees[index]) {
      const LineFigures figures(section, line);
      grid.add_row(figures.row().depth, figures.name(),
                   rank_summary_cells(section, group, line, figures.row()));
    }
    grid.make_room({"Imbalance", "Host mean", "Slowest"});
    if (grid.has_rows()) page.table(grid);
  }
}

}  // namespace laptime::detail
