#include "formats/text/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <set>

#include "formats/formats.hpp"
#include "model/figures.hpp"
#include "model/kernels.hpp"
#include "model/lanes.hpp"
#include "model/merge.hpp"
#include "model/rates.hpp"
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
  const bool is_unsure =
      rates->may_fit_cache && (rates->limit == Rates::Limit::memory || rates->peak <= 0);
  const char* limit = is_unsure                                  ? "may fit in cache"
                      : rates->beats_peak                        ? "above peak"
                      : rates->limit == Rates::Limit::per_thread ? "per thread"
                                                                 : limit_name(rates->limit);
  return fmt::format("{:.6g},{:.6g},{},{}", rates->gbs, rates->gflops,
                     rates->has_share() ? fmt::format("{:.4g}", 100 * rates->peak_share) : "",
                     limit);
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

/// Like the timer's row, a span's has no depth.
std::string span_cells(const Section& section, const Region& span) {
  return fmt::format("{},{},{},,{},{},,{},,{},{},,{},{},{},,,,,,,",
                     text_cell(section.summary.label), text_cell(span.name + " (span)"),
                     text_cell(span.name), span.calls, span.timed_calls, span.open_calls,
                     span.bytes, span.flops, times_cells(&span.host), times_cells(nullptr),
                     rates_cells(span_rates(span)));
}

/// Nor has a kernel's, which follows its region's.
std::string kernel_cells(const Section& section, const Row& row, const KernelTimes& kernel) {
  const auto spread = [&](double ms) {
    return has_spread(kernel) ? fmt::format("{:.9g}", ms) : "";
  };
  return fmt::format("{0},{1},{2},,{3},{3},,,,,,,{4},{5:.9g},,,{6},,,{7},{9},{10},{8},,,,,,,",
                     text_cell(section.summary.label),
                     text_cell(fmt::format("{} > {} (kernel)", section.path(row), kernel.name)),
                     text_cell(kernel.name), kernel.calls, times_cells(nullptr), kernel.total_ms,
                     spread(kernel.min_ms), spread(kernel.max_ms), rates_cells(std::nullopt),
                     row.region.kernels_incomplete, kernels_error_ms(row.region));
}

/// The columns for lanes, sums, precision, kernels and counters. Each kind is there only if some
/// row needs it.
class OptionalColumns {
 public:
  explicit OptionalColumns(const std::vector<Section>& sections) {
    for (const Section& section : sections) {
      for (const Row& row : section.rows) {
        has_lanes_ |= !row.region.lane.empty();
        has_precision_ |= !precision_of(row).empty();
        has_kernels_ |= row.region.busy_ms > 0 || !row.region.kernels.empty();
        has_sums_ |= row.device_sum.has_value();
        for (const Count& count : row.counts) {
          if (counters_.size() < most_counters) counters_.insert(count.name);
        }
      }
    }
  }

  std::string heading() const {
    std::string text =
        has_lanes_ ? ",lane,lane_total_ms,lane_hidden_ms,lane_waited_ms,lane_estimated" : "";
    if (has_sums_) text += ",device_sum_ms,device_sum_estimated";
    if (has_precision_) text += ",precision";
    if (has_kernels_) text += ",busy_ms,idle_ms,kernel_deviation_ms,kernels_incomplete";
    for (const std::string& name : counters_) {
      for (const char* figure : {"count:", "per_s:", "ms_each:"}) {
        text += ',' + text_cell(figure + name);
      }
    }
    return text;
  }

  /// `lanes` are those of the row's section.
  std::string cells(const Row& row, const std::vector<Overlap>& lanes,
                    const KernelTimes* kernel = nullptr) const {
    std::string text = has_lanes_ ? lane_cells(row.region.lane, lanes) : "";
    if (has_sums_) {
      const std::optional<Total>& sum = row.device_sum;
      text += sum ? fmt::format(",{:.9g},{}", sum->ms, sum->estimated) : ",,";
    }
    if (has_precision_) text.append(",").append(precision_of(row));
    if (has_kernels_) text += use_cells(row.region, kernel);
    auto count = row.counts.begin();  // They are in order of name too.
    for (const std::string& name : counters_) {
      while (count != row.counts.end() && count->name < name) ++count;
      if (count == row.counts.end() || count->name != name) {
        text += ",,,";
      } else if (const std::optional<double>& ms = count->ms_each) {
        text += fmt::format(",{},{:.6g},{:.6g}", count->amount, 1e3 / *ms, *ms);
      } else {
        text += fmt::format(",{},,", count->amount);
      }
    }
    return text;
  }

 private:
  static std::string_view precision_of(const Row& row) {
    return row.rates ? row.rates->precision : "";
  }

  static std::string use_cells(const Region& region, const KernelTimes* kernel) {
    if (kernel != nullptr && has_spread(*kernel))
      return fmt::format(",,,{:.9g},", kernel->deviation_ms);
    if (region.busy_ms <= 0) return region.kernels_incomplete ? ",,,,true" : ",,,,";
    return fmt::format(",{:.9g},{},,{}", region.busy_ms,
                       region.idle_ms ? fmt::format("{:.9g}", *region.idle_ms) : "",
                       region.kernels_incomplete);
  }

  static std::string lane_cells(const std::string& name, const std::vector<Overlap>& lanes) {
    const auto lane = std::lower_bound(
        lanes.begin(), lanes.end(), name,
        [](const Overlap& overlap, const std::string& wanted) { return overlap.lane < wanted; });
    if (lane == lanes.end() || lane->lane != name) return ',' + text_cell(name) + ",,,,";
    return fmt::format(
        ",{},{:.9g},{},{}", text_cell(name), lane->total.ms,
        lane->is_known() ? fmt::format("{:.9g},{:.9g}", lane->hidden_ms, lane->waited.ms) : ",",
        lane->is_estimated());
  }

  bool has_lanes_ = false;
  bool has_sums_ = false;
  bool has_precision_ = false;
  bool has_kernels_ = false;
  std::set<std::string> counters_;
};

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
  const auto has_either = [](const Region& region) {
    return region.open_ms > 0 || region.worker_ms > 0;
  };
  const std::vector<Region>& spans = section.summary.spans;
  return std::any_of(spans.begin(), spans.end(), has_either) ||
         std::any_of(section.rows.begin(), section.rows.end(),
                     [&](const Row& row) { return has_either(row.region); });
}

}  // namespace

std::string text_cell(const std::string& raw) {
  const std::string text = valid_utf8(raw);
  std::string cell = needs_text_mark(text) ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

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
  const OptionalColumns optional(sections);
  const std::string no_region = optional.cells({}, {});
  bool has_rows = false;
  const auto write_row = [&](const std::string& cells, const Region& region,
                             const std::string& optional_cells) {
    out << cells;
    if (is_extended) {
      out << fmt::format(",{},{},{}", cell_if_known(region.open_ms),
                         cell_if_known(region.worker_ms), of_run);
    }
    out << optional_cells << "\r\n";
    has_rows = true;
  };

  out << byte_order_mark << heading;
  if (is_extended) {
    out << ",open_ms,worker_ms,run_wall_ms,run_outside_ms,run_outside_estimated,run_threads,"
           "run_peak_rss_bytes,run_program,run_job,run_ended";
  }
  out << optional.heading() << "\r\n";
  for (const Section& section : sections) {
    const std::vector<Overlap> lanes = overlaps(section);
    for (const Row& row : section.rows) {
      write_row(region_cells(section, row), row.region, optional.cells(row, lanes));
      for (const KernelTimes& kernel : row.region.kernels) {
        write_row(kernel_cells(section, row, kernel), {}, optional.cells({}, {}, &kernel));
      }
    }
    for (const Region& span : section.summary.spans) {
      write_row(span_cells(section, span), span, no_region);
    }
    if (const auto& timer = section.summary.timer) {
      write_row(timer_cells(section, *timer), {}, no_region);
    }
  }
  if (run && !has_rows) {
    write_row(
        std::string(static_cast<std::size_t>(std::count(heading.begin(), heading.end(), ',')), ','),
        {}, no_region);
  }
}

}  // namespace laptime::detail
