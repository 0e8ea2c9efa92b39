#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <utility>

#include "formats/formats.hpp"
#include "formats/text/grid.hpp"
#include "model/figures.hpp"
#include "model/findings.hpp"
#include "model/lanes.hpp"
#include "model/legend.hpp"
#include "model/open_regions.hpp"
#include "model/rates.hpp"
#include "model/text.hpp"
#include "model/whole_run.hpp"

namespace laptime::detail {
namespace {

std::string marked(const Times& times, const std::string& figure) {
  return times.estimated ? '~' + figure : figure;
}

std::string total(const Times& times) {
  return marked(times, format_duration(times.total_ms)) + (is_unbounded(times) ? "?" : "");
}

std::string name_with_state(const Region& region) {
  std::string name = name_with_lane(region);
  if (region.open_calls > 0) name += " [open]";
  if (region.captured_calls > 0) name += fmt::format(" [{} captured]", region.captured_calls);
  return name;
}

std::string rate(const Times& times, double value) {
  return value > 0 ? marked(times, format_number(value)) : "";
}

std::string device_cell(const Row& row) {
  if (row.region.device) return total(*row.region.device) + (row.near_resolution ? "*" : "");
  if (row.device_sum) return '=' + format_total(*row.device_sum);
  return row.on_device ? "-" : "";
}

void write_totals(std::ostream& out, const Section& section, const ThreadGroup& group) {
  Grid grid(
      group.threads == ThreadGroup::Threads::workers ? "On worker threads" : "Region",
      {"Calls", "Host", "Device", "Self", "Share", "Host", "Waiting", "GB/s", "GFLOP/s", "Peak"});
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    const Row& row = section.rows[index];
    const Region& region = row.region;
    const std::string host =
        total(region.host) + (row.near_resolution && !row.on_device ? "*" : "");
    std::string self = "-";
    std::string share = "-";
    if (const Times* times = row.times()) {
      self = marked(*times, format_duration(times->self_ms));
      if (const double base_ms = group.base_ms(row); base_ms > 0) {
        share = marked(*times,
                       fmt::format("{:.1f}%", std::min(100 * times->total_ms / base_ms, 100.0)));
      }
    }
    // The section's clock comes first, and the grid leaves out the Host column that stays empty.
    std::vector<std::string> cells{
        std::to_string(region.calls), section.on_device ? "" : host, device_cell(row), self, share,
        section.on_device ? host : ""};
    cells.push_back(region.wait_ms > 0 ? format_duration(region.wait_ms) : "");
    if (row.rates) {
      cells.insert(cells.end(),
                   {rate(*row.times(), row.rates->gbs), rate(*row.times(), row.rates->gflops),
                    describe_limit(*row.rates)});
    }
    grid.add_row(row.depth, name_with_state(region), std::move(cells));
  }
  out << '\n';
  grid.write(out);
}

std::vector<std::string> distribution_cells(const Times& times) {
  std::vector<std::string> cells;
  for (const double ms :
       {times.first_ms, times.min_ms, times.median_ms, times.p99_ms, times.max_ms}) {
    cells.push_back(is_known(times, ms) ? format_duration(ms) : "");
  }
  return cells;
}

void write_spans(std::ostream& out, const std::vector<Region>& spans) {
  Grid grid("Span", {"Calls", "Host", "GB/s", "GFLOP/s", "First", "Min", "Median", "P99", "Max"});
  for (const Region& span : spans) {
    const Rates rates = span_rates(span).value_or(Rates{});
    std::vector<std::string> cells{std::to_string(span.calls), total(span.host),
                                   rate(span.host, rates.gbs), rate(span.host, rates.gflops)};
    if (span.calls > 1) {
      for (std::string& cell : distribution_cells(span.host)) cells.push_back(std::move(cell));
    }
    grid.add_row(0, name_with_state(span), std::move(cells));
  }
  grid.write(out << '\n');
}

void write_counters(std::ostream& out, const Section& section) {
  Grid grid("Counter", {"Count", "Per call", "Rate", "Each"});
  const Row* listed = nullptr;
  for (const Row& row : section.rows) {
    for (const Count& count : row.counts) {
      if (count.is_inherited) continue;
      if (std::exchange(listed, &row) != &row) grid.add_row(0, section.path(row), {});
      const std::array<std::string, 4> cells = count_cells(row, count);
      grid.add_row(1, count.name, {cells.begin(), cells.end()});
    }
  }
  if (listed != nullptr) grid.write(out << '\n');
}

void write_timer(std::ostream& out, const TimerSpans& timer) {
  Grid grid("Timer", {"Calls", "Total", "First", "Min", "Median", "P99", "Max"});
  std::vector<std::string> cells{std::to_string(timer.calls), total(timer)};
  if (timer.calls > 1) {
    for (std::string& cell : distribution_cells(timer)) cells.push_back(std::move(cell));
  }
  grid.add_row(0, "(timer)", std::move(cells));
  out << '\n';
  grid.write(out);
}

std::vector<std::string> per_call_cells(const Row& row) {
  const Times* times = row.times();
  std::vector<std::string> cells;
  if (times != nullptr && row.region.calls > 1) {
    cells = distribution_cells(*times);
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
    const std::vector<std::string> cells = per_call_cells(row);
    if (cells != std::vector<std::string>(cells.size())) listed[index] = true;
    if (listed[index] && row.parent != Row::no_parent) listed[row.parent] = true;
  }
  if (std::find(listed.begin(), listed.end(), true) == listed.end()) return;
  Grid grid(fmt::format("Per call ({})", describe_clocks(section)),
            {"First", "Min", "Median", "P99", "Max", "Timed", "Total +/-"});
  for (std::size_t index = 0; index < section.rows.size(); ++index) {
    if (!listed[index]) continue;
    const Row& row = section.rows[index];
    grid.add_row(row.depth, name_with_lane(row.region), per_call_cells(row));
  }
  out << '\n';
  grid.write(out);
}

void write_ranks(std::ostream& out, const Section& section) {
  Grid grid(
      section.rows.empty() ? "Per rank" : fmt::format("Per rank ({})", describe_clocks(section)),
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
  for (const ThreadGroup& group : section.groups) {
    if (section.rows.empty()) break;
    const char* name = group.threads == ThreadGroup::Threads::all    ? "(all regions)"
                       : group.threads == ThreadGroup::Threads::main ? "(main thread)"
                                                                     : "(worker threads)";
    grid.add_row(0, name, cells_of(group.spread, group.total.estimated));
    for (std::size_t index = group.first_row; index < group.end_row; ++index) {
      const Row& row = section.rows[index];
      const Times* times = row.times();
      grid.add_row(row.depth, name_with_lane(row.region),
                   cells_of(row.spread, times != nullptr && times->estimated));
    }
  }
  if (const auto& timer = section.summary.timer) {
    grid.add_row(0, "(timer)", cells_of(section.timer_spread, timer->estimated));
  }
  out << '\n';
  grid.write(out);
}

void write_section(std::ostream& out, const Section& section) {
  write_wrapped(out, describe(section));
  const std::optional<TimerSpans>& timer = section.summary.timer;
  if (section.is_empty()) {
    out << "No regions were recorded.\n";
  } else {
    for (const ThreadGroup& group : section.groups) {
      if (!section.rows.empty()) write_totals(out, section, group);
    }
    const std::vector<std::string> lanes = describe_lanes(section);
    if (!lanes.empty()) out << '\n';
    for (const std::string& lane : lanes) write_wrapped(out, lane);
    write_per_call(out, section);
    write_counters(out, section);
    if (!section.summary.spans.empty()) write_spans(out, section.summary.spans);
    if (timer) write_timer(out, *timer);
    if (section.ranks > 1 && (timer || !section.rows.empty())) write_ranks(out, section);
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

void write_run(std::ostream& out, const WholeRun& run) {
  std::string text = describe(run);
  const char* separator = ": ";
  for (const auto& [name, figure] : figures_of(run)) {
    text += std::exchange(separator, ", ");
    text += name == "threads" ? fmt::format("{} thread{}", figure, figure == "1" ? "" : "s")
                              : fmt::format("{} {}", name, figure);
  }
  write_wrapped(out, text + (run.ending.empty() ? "." : ". " + run.ending));
  out << '\n';
}

void write_open_regions(std::ostream& out, const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  out << "Open regions:\n";
  for (const std::string& line : lines) write_wrapped(out, line, 2);
  out << '\n';
}

}  // namespace

void write_table(std::ostream& out, const Profile& profile) {
  const std::vector<Section> sections = make_sections(profile);
  write_open_regions(out, open_regions(profile, sections));
  if (const auto run = whole_run(profile)) write_run(out, *run);
  if (sections.empty()) out << "No executors were profiled.\n";
  for (const Section& section : sections) {
    if (&section != &sections.front()) out << '\n';
    write_section(out, section);
  }
}

}  // namespace laptime::detail
