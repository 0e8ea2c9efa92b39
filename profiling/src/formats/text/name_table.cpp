#include "formats/text/name_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/text/cells.hpp"
#include "model/folding.hpp"
#include "model/rank_spread.hpp"
#include "model/row_filter.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

/// Self times of many ranks are their mean, to be read beside the mean of the totals.
Cells self_cells(const Section& section, const Times& times, const Total& base) {
  return {marked(times, format_duration(times.self_ms / static_cast<double>(section.ranks))),
          share_cell(times, times.self_ms, base)};
}

Cells cells_of(const Section& section, const NameSum& name) {
  const Row& row = name.sum;
  const Region& region = row.region;
  const bool has_ranks = section.ranks > 1;
  Cells cells{std::to_string(region.calls)};
  if (const Times* times = row.times()) {
    const auto total = [&](double ms) {
      return time_cell(*times, ms) + (row.near_resolution ? "*" : "");
    };
    cells = cells +
            (has_ranks ? Cells{total(row.spread.max_ms), total(row.spread.mean_ms),
                               imbalance_cell(row.spread)}
                       : Cells{total(times->total_ms), "", ""}) +
            self_cells(section, *times, name.base);
  } else {
    cells = cells + Cells{"-", has_ranks ? "-" : "", "", "-", "-"};
  }
  const double host_ms = spread_over_ranks(section, name.outermost, RankFigure::host).max_ms;
  cells.push_back(row.on_device ? time_cell(region.host, host_ms) : "");
  return cells + rate_cells(row);
}

/// Totals overlap, so only calls and self times make a sum, and those only on one lane.
Cells cells_of_rest(const Section& section, const std::vector<NameSum>& names, std::size_t first) {
  std::uint64_t calls = 0;
  Times self;
  bool has_one_base = true;
  for (std::size_t index = first; index < names.size(); ++index) {
    const Row& row = names[index].sum;
    calls += row.region.calls;
    self.self_ms += names[index].self_ms();
    self.estimated |= row.times() != nullptr && row.times()->estimated;
    has_one_base &= row.region.lane == names[first].sum.region.lane;
  }
  return Cells{std::to_string(calls), "", "", ""} +
         (has_one_base ? self_cells(section, self, names[first].base) : Cells{});
}

}  // namespace

std::vector<NameSum> chosen_names(const Section& section, const ThreadGroup& group,
                                  const ReportOptions& options, Shapes shapes) {
  std::vector<NameSum> names =
      sum_by_name(section, group, shapes, matching_rows(section, options.filter));
  const auto is_left_out = [&](const NameSum& name) {
    const Times* times = name.sum.times();
    const double ms = (times != nullptr ? *times : name.sum.region.host).total_ms;
    const double base_ms = times != nullptr ? name.base.ms : group.host_total.ms;
    return ms < options.least_share.value_or(0) * base_ms;
  };
  names.erase(std::remove_if(names.begin(), names.end(), is_left_out), names.end());
  return names;
}

Grid name_grid(const Section& section, const std::vector<NameSum>& names, std::size_t most,
               bool sums_rest) {
  const bool has_ranks = section.ranks > 1;
  const std::string host = has_ranks ? "Host max" : "Host";
  Grid grid("Name", {"Calls", has_ranks ? "Max" : "Total", "Mean", "Imbalance", "Self", "Self%",
                     host, "GB/s", "GFLOP/s", "Peak"});
  const std::size_t listed = std::min(most, names.size());
  for (std::size_t index = 0; index < listed; ++index) {
    const NameSum& name = names[index];
    const std::string shapes = name.shapes > 1 ? fmt::format(" ({} shapes)", name.shapes) : "";
    grid.add_row(0, name_cell(section, name.sum.region) + shapes, cells_of(section, name));
  }
  if (const std::size_t rest = names.size() - listed; sums_rest && rest > 0) {
    grid.add_row(0, counted(rest, "other"), cells_of_rest(section, names, listed));
  }
  grid.make_room({"Imbalance", "Self"});
  return grid;
}

}  // namespace laptime::detail
