#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "formats/formats.hpp"
#include "model/figures.hpp"
#include "model/sections.hpp"
#include "model/text.hpp"
#include "model/whole_run.hpp"

namespace laptime::detail {
namespace {

/// Whether a spreadsheet might take `text` for a formula, number, date or truth value.
bool needs_text_mark(const std::string& text) {
  if (text.empty()) return false;
  const std::string lower = lower_case(text.substr(0, 16));
  const bool starts_with_letter =
      (lower[0] >= 'a' && lower[0] <= 'z') || lower[0] == '_' || (lower[0] & 0x80) != 0;
  return !starts_with_letter || lower == "true" || lower == "false";
}

std::string text_cell(const std::string& raw) {
  const std::string text = valid_utf8(raw);
  std::string cell = needs_text_mark(text) ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string times_heading(const char* clock) {
  return fmt::format(
      "{0}_total_ms,{0}_self_ms,{0}_first_ms,{0}_min_ms,{0}_median_ms,{0}_p99_ms,{0}_max_ms,"
      "{0}_estimated,{0}_error_ms",
      clock);
}

std::string times_cells(const Times* times) {
  if (times == nullptr) return ",,,,,,,,";
  const auto cell = [](bool is_given, double ms) {
    return is_given ? fmt::format(",{:.9g}", ms) : ",";
  };
  std::string cells = fmt::format("{:.9g},{:.9g}", times->total_ms, times->self_ms);
  for (const double ms :
       {times->first_ms, times->min_ms, times->median_ms, times->p99_ms, times->max_ms}) {
    cells += cell(is_known(*times, ms), ms);
  }
  return cells + fmt::format(",{}", times->estimated) +
         cell(has_error_figure(*times) || is_unbounded(*times), times->error_ms);
}

std::string rates_cells(const std::optional<Rates>& rates) {
  if (!rates) return ",,,";
  const bool from_memory = rates->limit == Rates::Limit::memory;
  const char* limit = rates->may_fit_cache                       ? "may fit in cache"
                      : from_memory                              ? "memory"
                      : rates->limit == Rates::Limit::above_peak ? "above peak"
                      : rates->limit == Rates::Limit::per_thread ? "per thread"
                                                                 : "";
  return fmt::format("{:.6g},{:.6g},{},{}", rates->gbs, rates->gflops,
                     from_memory ? fmt::format("{:.4g}", 100 * rates->peak_share) : "", limit);
}

std::string spread_cells(const RankSpread& spread) {
  if (spread.ranks == 0) return "0,,,,,";
  return fmt::format("{},{:.9g},{:.9g},{:.9g},{},{:.4g}", spread.ranks, spread.min_ms,
                     spread.mean_ms, spread.max_ms, spread.slowest_rank, 100 * spread.imbalance());
}

std::string region_cells(const Section& section, const Row& row) {
  const Region& region = row.region;
  return fmt::format("{},{},{},{},{},{},{},{},{},{},{},{:.9g},{},{},{},{},{}",
                     text_cell(section.summary.label), text_cell(section.path(row)),
                     text_cell(region.name), row.depth, region.calls, region.timed_calls,
                     region.captured_calls, region.open_calls,
                     region.threads > 0 ? std::to_string(region.threads) : "", region.bytes,
                     region.flops, region.wait_ms, times_cells(&region.host),
                     times_cells(region.device ? &*region.device : nullptr), rates_cells(row.rates),
                     row.near_resolution, spread_cells(row.spread));
}

/// A row that is no region. It has no depth, which keeps it out of sums over outermost regions.
std::string timer_cells(const Section& section, const TimerSpans& timer) {
  const bool on_device = section.on_device || is_asynchronous(section.summary);
  return fmt::format("{0},{1},{1},,{2},{2},,,,,,,{3},{4},{5},,{6}",
                     text_cell(section.summary.label), text_cell("(timer)"), timer.calls,
                     times_cells(on_device ? nullptr : &timer),
                     times_cells(on_device ? &timer : nullptr), rates_cells(std::nullopt),
                     spread_cells(section.timer_spread));
}

std::string cell_if_known(double value) { return value > 0 ? fmt::format("{:.15g}", value) : ""; }

std::string run_cells(const std::optional<WholeRun>& whole) {
  if (!whole) return ",,,,,,,";
  const RunInfo& run = whole->most;
  return fmt::format(
      "{},{},{},{},{},{},{}", cell_if_known(run.wall_ms),
      run.outside_ms ? fmt::format("{:.9g},{}", *run.outside_ms, run.outside_estimated) : ",",
      cell_if_known(static_cast<double>(run.threads)),
      cell_if_known(static_cast<double>(run.peak_rss_bytes)), text_cell(run.program),
      text_cell(run.job), text_cell(run.ended));
}

bool has_open_or_worker_time(const Section& section) {
  return std::any_of(section.rows.begin(), section.rows.end(), [](const Row& row) {
    return row.region.open_ms > 0 || row.region.worker_ms > 0;
  });
}

}  // namespace

void write_csv(std::ostream& out, const Profile& profile) {
  const std::vector<Section> sections = make_sections(profile);
  const std::optional<WholeRun> run = whole_run(profile);
  const std::string heading = fmt::format(
      "executor,path,name,depth,calls,timed_calls,captured_calls,open_calls,threads,bytes,flops,"
      "wait_ms,{},{},gb_per_s,gflop_per_s,percent_of_peak,limit,near_resolution,"
      "ranks,rank_min_ms,rank_mean_ms,rank_max_ms,slowest_rank,imbalance_percent",
      times_heading("host"), times_heading("device"));
  // A profile that has nothing for the further columns is written without them.
  const bool is_extended =
      run || std::any_of(sections.begin(), sections.end(), has_open_or_worker_time);
  const std::string of_run = run_cells(run);
  bool has_rows = false;
  const auto write_row = [&](const std::string& cells, const Region& region) {
    out << cells;
    if (is_extended) {
      out << fmt::format(",{},{},{}", cell_if_known(region.open_ms),
                         cell_if_known(region.worker_ms), of_run);
    }
    out << "\r\n";
    has_rows = true;
  };

  // Excel reads UTF-8 only after a byte-order mark.
  out << "\xEF\xBB\xBF" << heading;
  if (is_extended) {
    out << ",open_ms,worker_ms,run_wall_ms,run_outside_ms,run_outside_estimated,run_threads,"
           "run_peak_rss_bytes,run_program,run_job,run_ended";
  }
  out << "\r\n";
  for (const Section& section : sections) {
    for (const Row& row : section.rows) write_row(region_cells(section, row), row.region);
    if (const auto& timer = section.summary.timer) write_row(timer_cells(section, *timer), {});
  }
  if (run && !has_rows) {
    write_row(
        std::string(static_cast<std::size_t>(std::count(heading.begin(), heading.end(), ',')), ','),
        {});
  }
}

}  // namespace laptime::detail
