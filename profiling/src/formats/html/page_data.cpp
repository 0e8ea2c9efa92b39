#include "formats/html/page_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "model/figures.hpp"
#include "model/findings.hpp"
#include "model/history.hpp"
#include "model/lanes.hpp"
#include "model/legend.hpp"
#include "model/open_regions.hpp"
#include "model/rates.hpp"
#include "model/text.hpp"
#include "model/whole_run.hpp"

namespace laptime::detail {
namespace {

/// Without a "<", no text can end the script element or open a comment in it.
std::string text(std::string_view any) {
  std::string escaped;
  for (const char byte : json_string(any)) {
    if (byte == '<') {
      escaped += "\\u003c";
    } else {
      escaped += byte;
    }
  }
  return escaped;
}

std::string page_number(double value) {
  return std::isfinite(value) ? fmt::format("{:.9g}", value) : "null";
}

template <class Items, class ToJson>
std::string list(const Items& items, ToJson to_json) {
  std::string json = "[";
  for (const auto& item : items) {
    if (json.size() > 1) json += ',';
    json += to_json(item);
  }
  return json + ']';
}

/// A JSON object that lacks the members which do not apply.
class Object {
 public:
  void add(const char* key, std::string_view json) {
    json_ += fmt::format("{}\"{}\":{}", json_.empty() ? "" : ",", key, json);
  }
  void flag(const char* key, bool is_set) {
    if (is_set) add(key, "true");
  }
  void figure(const char* key, double value, std::string_view shown) {
    add(key, fmt::format("[{},\"{}\"]", page_number(value), shown));
  }
  void duration(const char* key, double ms) { figure(key, ms, format_duration(ms)); }
  void count(const char* key, std::uint64_t value) {
    figure(key, static_cast<double>(value), fmt::format("{}", value));
  }
  std::string json() const { return '{' + json_ + '}'; }

 private:
  std::string json_;
};

std::string times_json(const Times& times, double all_ms) {
  Object object;
  object.figure("total", times.total_ms,
                format_duration(times.total_ms) + (is_unbounded(times) ? "?" : ""));
  object.duration("self", times.self_ms);
  if (all_ms > 0) {
    const double percent = std::min(100 * times.total_ms / all_ms, 100.0);
    object.figure("share", percent, fmt::format("{:.1f}%", percent));
  }
  object.flag("estimated", times.estimated);
  if (times.estimated && has_error_figure(times)) object.duration("error", times.error_ms);
  for (const auto& [key, ms] : {std::pair{"first", times.first_ms},
                                {"min", times.min_ms},
                                {"median", times.median_ms},
                                {"p99", times.p99_ms},
                                {"max", times.max_ms}}) {
    if (is_known(times, ms)) object.duration(key, ms);
  }
  object.add("histogram", list(times.histogram, [](const HistogramBin& bin) {
               return fmt::format("[{},{}]", page_number(bin.ms), bin.count);
             }));
  return object.json();
}

std::string rates_json(const Rates& rates) {
  Object object;
  if (rates.gbs > 0) object.figure("gbs", rates.gbs, format_number(rates.gbs));
  if (rates.gflops > 0) object.figure("gflops", rates.gflops, format_number(rates.gflops));
  if (rates.limit != Rates::Limit::unknown) {
    const double above_every_share = 2;
    object.figure("peak", rates.beats_peak ? above_every_share : rates.peak_share,
                  describe_limit(rates));
  }
  if (rates.has_share()) object.figure("share", rates.peak_share, describe_share(rates));
  object.flag("mayFitCache", rates.may_fit_cache);
  object.flag("perThread", rates.limit == Rates::Limit::per_thread);
  object.flag("abovePeak", rates.beats_peak);
  return object.json();
}

std::string spread_json(const RankSpread& spread, std::size_t all_ranks) {
  Object object;
  object.figure("ranks", static_cast<double>(spread.ranks),
                fmt::format("{}/{}", spread.ranks, all_ranks));
  if (spread.ranks == 0) return object.json();
  object.duration("min", spread.min_ms);
  object.duration("mean", spread.mean_ms);
  object.duration("max", spread.max_ms);
  object.figure("slowest", spread.slowest_rank, fmt::format("{}", spread.slowest_rank));
  object.figure("imbalance", spread.imbalance(), fmt::format("{:.0f}%", 100 * spread.imbalance()));
  return object.json();
}

/// Intervals are [calls, host ms, device ms], with 0 for a time that was not taken.
std::string history_json(const History& history) {
  Object object;
  object.add("beginMs", fmt::format("{}", history.begin_ms));
  object.add("intervalMs", fmt::format("{}", history.interval_ms));
  object.add("intervals", list(history.intervals, [](const History::Interval& interval) {
               return fmt::format("[{},{},{}]", interval.calls,
                                  page_number(time_in(interval, false)),
                                  page_number(time_in(interval, true)));
             }));
  return object.json();
}

std::string count_json(const Row& row, const Count& count) {
  Object object;
  object.add("name", text(count.name));
  object.add("cells", list(count_cells(row, count), text));
  object.flag("inherited", count.is_inherited);
  return object.json();
}

std::string row_json(const Section& section, const Row& row) {
  const bool is_in_first = &row < section.rows.data() + section.groups.front().end_row;
  const ThreadGroup& group = is_in_first ? section.groups.front() : section.groups.back();
  const Region& region = row.region;
  Object object;
  object.add("name", text(region.name));
  if (row.parent != Row::no_parent) object.add("parentIndex", fmt::format("{}", row.parent));
  if (!region.lane.empty()) object.add("lane", text(region.lane));
  if (row.parent_on_lane != row.parent) {
    const bool has_none = row.parent_on_lane == Row::no_parent;
    object.add("laneParentIndex", has_none ? "-1" : fmt::format("{}", row.parent_on_lane));
  }
  if (row.on_device != section.on_device) object.add("clock", text("device"));
  object.count("calls", region.calls);
  if (region.timed_calls < region.calls) object.count("timed", region.timed_calls);
  if (region.open_calls > 0) object.count("open", region.open_calls);
  if (region.open_ms > 0) object.duration("openFor", region.open_ms);
  if (region.captured_calls > 0) object.count("captured", region.captured_calls);
  if (region.threads > 1) object.count("threads", region.threads);
  if (region.wait_ms > 0) object.duration("waiting", region.wait_ms);
  if (region.bytes > 0) object.figure("bytes", region.bytes, format_bytes(region.bytes));
  object.flag("nearResolution", row.near_resolution);
  object.add("host", times_json(region.host, group.host_total.ms));
  if (region.device) object.add("device", times_json(*region.device, group.base_ms(row)));
  if (const auto& sum = row.device_sum) {
    object.figure("deviceSum", sum->ms, '=' + format_total(*sum));
  }
  if (!row.counts.empty()) {
    object.add("counts",
               list(row.counts, [&](const Count& count) { return count_json(row, count); }));
  }
  if (!region.history.intervals.empty()) object.add("history", history_json(region.history));
  if (row.rates) object.add("rates", rates_json(*row.rates));
  if (section.ranks > 1) object.add("spread", spread_json(row.spread, section.ranks));
  return '\n' + object.json();
}

std::string total_json(const Total& total) {
  Object object;
  object.duration("total", total.ms);
  object.flag("estimated", total.estimated);
  return object.json();
}

std::string group_json(const Section& section, const ThreadGroup& group) {
  Object object;
  object.add("firstRow", fmt::format("{}", group.first_row));
  object.add("endRow", fmt::format("{}", group.end_row));
  if (group.threads == ThreadGroup::Threads::workers)
    object.add("heading", text("On worker threads"));
  object.add("host", total_json(group.host_total));
  if (section.on_device) object.add("device", total_json(group.total));
  object.add("lanes", list(group.lane_totals, [](const auto& lane) {
               return fmt::format(R"({{"name":{},"device":{}}})", text(lane.first),
                                  total_json(lane.second));
             }));
  if (section.ranks > 1) object.add("spread", spread_json(group.spread, section.ranks));
  return object.json();
}

std::string timer_json(const Section& section, const TimerSpans& timer) {
  Object object;
  object.count("calls", timer.calls);
  object.add("times", times_json(timer, 0));
  if (section.ranks > 1) object.add("spread", spread_json(section.timer_spread, section.ranks));
  return object.json();
}

std::string span_json(const Region& span) {
  Object object;
  object.add("name", text(span.name));
  object.count("calls", span.calls);
  if (span.open_calls > 0) object.count("open", span.open_calls);
  object.add("times", times_json(span.host, 0));
  return object.json();
}

std::string run_json(const WholeRun& run) {
  Object object;
  object.add("heading", text(describe(run)));
  object.add("figures", list(figures_of(run), [](const auto& figure) {
               return fmt::format("[{},{}]", text(figure.first), text(figure.second));
             }));
  object.add("ending", text(run.ending));
  object.flag("endedBySignal", run.ended_by_signal);
  return object.json();
}

std::string section_json(const Section& section) {
  const ExecutorProfile& summary = section.summary;
  Object object;
  object.add("label", text(summary.label));
  object.add("heading", text(describe(section)));
  object.add("clock", text(section.clock()));
  object.add("groups", list(section.groups,
                            [&](const ThreadGroup& group) { return group_json(section, group); }));
  if (summary.timer) object.add("timer", timer_json(section, *summary.timer));
  if (summary.overhead_ms > 0) object.duration("overhead", summary.overhead_ms);
  if (const double gbs = summary.hardware.bandwidth_gbs; gbs > 0) {
    object.figure("peak", gbs, format_number(gbs));
  }
  object.add("lanes", list(describe_lanes(section), text));
  object.add("spans", list(summary.spans, span_json));
  object.add("warnings", list(summary.warnings, text));
  object.add("findings", list(findings(section), text));
  object.add("legend", list(legend(section), text));
  object.add("rows", list(section.rows, [&](const Row& row) { return row_json(section, row); }));
  return object.json();
}

/// [key, value in brief, value in full].
std::string metadata_json(const std::string& key, const MetadataValue& value) {
  const auto* real = std::get_if<double>(&value.value());
  const std::string brief = real != nullptr ? fmt::format("{:.6g}", *real) : value.text();
  return fmt::format("[{},{},{}]", text(key), text(brief), text(value.text()));
}

}  // namespace

void write_page_data(std::ostream& out, const Profile& profile) {
  Object object;
  object.add("metadata", list(profile.metadata, [](const auto& entry) {
               return metadata_json(entry.first, entry.second);
             }));
  object.add("residuals", list(profile.residuals, [](const ResidualSample& sample) {
               return fmt::format("[{},{}]", page_number(sample.ms), page_number(sample.residual));
             }));
  if (const auto run = whole_run(profile)) object.add("run", run_json(*run));
  const std::vector<Section> sections = make_sections(profile);
  object.add("open", list(open_regions(profile, sections), text));
  object.add("sections", list(sections, section_json));
  out << object.json();
}

}  // namespace laptime::detail
