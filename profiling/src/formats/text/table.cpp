#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "formats/formats.hpp"
#include "formats/text/grid.hpp"
#include "model/figures.hpp"
#include "model/findings.hpp"
#include "model/legend.hpp"
#include "model/rates.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

std::string marked(const Times& times, const std::string& figure) {
  return times.estimated ? '~' + figure : figure;
}

std::string total(const Times& times) {
  return marked(times, format_duration(times.total_ms)) + (is_unbounded(times) ? "?" : "");
}

std::string name_with_state(const Region& region) {
  std::string name = region.name;
  if (region.open_calls > 0) name += " [open]";
  if (region.captured_calls > 0) name += fmt::format(" [{} captured]", region.captured_calls);
  return name;
}

std::string rate(const Times& times, double value) {
  return value > 0 ? marked(times, format_number(value)) : "";
}

void write_totals(std::ostream& out, const Section& section) {
  Grid grid("Region", {"Calls", section.on_device ? "Device" : "Host", "Self", "Share", "Host",
                       "Waiting", "GB/s", "GFLOP/s", "Peak"});
  for (const Row& row : section.rows) {
    const Region& region = row.region;
    std::vector<std::string> cells{std::to_string(region.calls), "-", "-", "-"};
    if (const Times* times = section.times(row)) {
      cells[1] = total(*times) + (row.near_resolution ? "*" : "");
      cells[2] = marked(*times, format_duration(times->self_ms));
      if (section.total.ms > 0) {
        cells[3] = marked(
            *times,
            fmt::format("{:.1f}%", std::min(100 * times->total_ms / section.total.ms, 100.0)));
      }
    }
    cells.push_back(section.on_device ? total(region.host) : "");
    cells.push_back(region.wait_ms > 0 ? format_duration(region.wait_ms) : "");
    if (row.rates) {
      cells.insert(cells.end(),
                   {rate(*section.times(row), row.rates->gbs),
                    rate(*section.times(row), row.rates->gflops), describe_limit(*row.rates)});
    }
    grid.add_row(row.depth, name_with_state(region), std::move(cells));
  }
  grid.write(out);
}

std::vector<std::string> per_call_cells(const Section& section, const Row& row) {
  const Times* times = section.times(row);
  std::vector<std::string> cells;
  if (times != nullptr && row.region.calls > 1) {
    for (const double ms :
         {times->first_ms, times->min_ms, times->median_ms, times->p99_ms, times->max_ms}) {
      cells.push_back(is_known(*times, ms) ? format_duration(ms) : "");
    }
    if (times->estimated) {
      cells.insert(cells.end(),
                   {std::to_string(row.region.timed_calls),
                    has_error_figure(*times) ? format_duration(times->error_ms) : "unknown"});
    }
  }
  return cells;
}

/// Regions with nothing to show are listed only to keep the tree's shape.
void write_per_call(std::ostream& out, const Section& section) {
  std::vector<bool> listed(section.rows.size(), false);
  for (std::size_t index = section.rows.size(); index-- > 0;) {
    const Row& row = section.rows[index];
    const std::vector<std::string> cells = per_call_cells(section, row);
    if (cells != std::vector<std::string>(cells.size())) listed[index] = true;
    if (listed[index] && row.parent != Row::no_parent) listed[row.parent] = true;
  }
  if (std::find(listed.begin(), listed.end(), true) == listed.end()) return;
  Grid grid(fmt::format("Per call ({})", section.clock()),
            {"First", "Min", "Median", "P99", "Max", "Timed", "Total +/-"});
  for (std::size_t index = 0; index < section.rows.size(); ++index) {
    if (!listed[index]) continue;
    const Row& row = section.rows[index];
    grid.add_row(row.depth, row.region.name, per_call_cells(section, row));
  }
  out << '\n';
  grid.write(out);
}

void write_ranks(std::ostream& out, const Section& section) {
  Grid grid(fmt::format("Per rank ({})", section.clock()),
            {"Ranks", "Min", "Mean", "Max", "Slowest rank", "Imbalance"});
  const auto cells_of = [&](const RankSpread& spread, bool estimated) {
    std::vector<std::string> cells{fmt::format("{}/{}", spread.ranks, section.ranks)};
    if (spread.ranks == 0) return cells;
    for (const double ms : {spread.min_ms, spread.mean_ms, spread.max_ms}) {
      cells.push_back((estimated ? "~" : "") + format_duration(ms));
    }
    cells.insert(cells.end(), {std::to_string(spread.slowest_rank),
                               fmt::format("{:.0f}%", 100 * spread.imbalance())});
    return cells;
  };
  grid.add_row(0, "(all regions)", cells_of(section.spread, section.total.estimated));
  for (const Row& row : section.rows) {
    const Times* times = section.times(row);
    grid.add_row(row.depth, row.region.name,
                 cells_of(row.spread, times != nullptr && times->estimated));
  }
  out << '\n';
  grid.write(out);
}

void write_section(std::ostream& out, const Section& section) {
  write_wrapped(out, describe(section));
  if (section.rows.empty()) {
    out << "No regions were recorded.\n";
  } else {
    out << '\n';
    write_totals(out, section);
    write_per_call(out, section);
    if (section.ranks > 1) write_ranks(out, section);
    out << '\n';
    for (const std::string& note : legend(section)) write_wrapped(out, note);
  }
  for (const std::string& warning : section.summary.warnings) {
    write_wrapped(out, "Warning: " + warning);
  }
  for (const std::string& finding : findings(section)) {
    out << '\n';
    write_wrapped(out, finding);
  }
}

}  // namespace

void write_table(std::ostream& out, const Profile& profile) {
  const std::vector<Section> sections = make_sections(profile);
  if (sections.empty()) out << "No executors were profiled.\n";
  for (const Section& section : sections) {
    if (&section != &sections.front()) out << '\n';
    write_section(out, section);
  }
}

}  // namespace laptime::detail
