#include <fmt/format.h>

#include <ostream>

#include "formats/formats.hpp"
#include "model/figures.hpp"
#include "model/sections.hpp"
#include "model/text.hpp"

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

}  // namespace

void write_csv(std::ostream& out, const Profile& profile) {
  // Excel reads UTF-8 only after a byte-order mark.
  out << "\xEF\xBB\xBF"
      << "executor,path,name,depth,calls,timed_calls,captured_calls,open_calls,threads,bytes,flops,"
         "wait_ms,"
      << times_heading("host") << ',' << times_heading("device")
      << ",gb_per_s,gflop_per_s,percent_of_peak,limit,near_resolution,"
         "ranks,rank_min_ms,rank_mean_ms,rank_max_ms,slowest_rank,imbalance_percent\r\n";
  for (const Section& section : make_sections(profile)) {
    for (const Row& row : section.rows) {
      const Region& region = row.region;
      out << fmt::format("{},{},{},{},{},{},{},{},{},{},{},{:.9g},{},{},{},{},{}\r\n",
                         text_cell(section.summary.label), text_cell(section.path(row)),
                         text_cell(region.name), row.depth, region.calls, region.timed_calls,
                         region.captured_calls, region.open_calls,
                         region.threads > 0 ? std::to_string(region.threads) : "", region.bytes,
                         region.flops, region.wait_ms, times_cells(&region.host),
                         times_cells(region.device ? &*region.device : nullptr),
                         rates_cells(row.rates), row.near_resolution, spread_cells(row.spread));
    }
  }
}

}  // namespace laptime::detail
