#include "formats/html/region_data.hpp"

#include <algorithm>

#include "formats/html/page_json.hpp"
#include "model/history.hpp"
#include "model/kernels.hpp"
#include "model/rank_spread.hpp"
#include "model/rates.hpp"

namespace laptime::detail::page {
namespace {

/// There are no shares of an empty `base`.
Object times_object(const Times& times, const Total& base) {
  Object object;
  object.figure("total", times.total_ms,
                format_duration(times.total_ms) + (is_unbounded(times) ? "?" : ""));
  object.duration("self", times.self_ms);
  for (const auto& [key, ms] : {std::pair{"share", times.total_ms}, {"selfShare", times.self_ms}}) {
    if (base.ms <= 0) break;
    object.figure(key, std::min(100 * ms / base.ms, 100.0), share_cell(times, ms, base));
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
  object.add("histogram", json_list(times.histogram, [](const HistogramBin& bin) {
               return fmt::format("[{},{}]", number(bin.ms), bin.count);
             }));
  return object;
}

std::string rates_json(const Rates& rates) {
  constexpr double above_every_share = 2;
  Object object;
  if (rates.gbs > 0) object.figure("gbs", rates.gbs, format_number(rates.gbs));
  if (rates.gflops > 0) object.figure("gflops", rates.gflops, format_number(rates.gflops));
  if (const double intensity = rates.intensity(); intensity > 0) {
    object.figure("intensity", intensity, format_number(intensity));
  }
  if (const std::string cell = describe_limit(rates); !cell.empty()) {
    object.figure("peak", rates.beats_peak ? above_every_share : rates.peak_share, cell);
    object.add("limit", text(limit_name(rates.limit)));
  }
  if (rates.has_share()) {
    object.figure("share", rates.peak_share, describe_share(rates));
    object.add("gbsAtLimit", number(rates.gbs / rates.peak_share));
  } else if (rates.beats_peak && !rates.is_set_against_arithmetic()) {
    object.add("gbsAtLimit", number(rates.peak));
  }
  object.flag("mayFitCache", rates.may_fit_cache);
  object.flag("perThread", rates.limit == Rates::Limit::per_thread);
  object.flag("abovePeak", rates.beats_peak);
  return object.json();
}

/// Intervals are [calls, host ms, device ms], with 0 for a time that was not taken.
std::string history_json(const History& history) {
  Object object;
  object.add("beginMs", fmt::format("{}", history.begin_ms));
  object.add("intervalMs", fmt::format("{}", history.interval_ms));
  object.add("intervals", json_list(history.intervals, [](const History::Interval& interval) {
               return fmt::format("[{},{},{}]", interval.calls, number(time_in(interval, false)),
                                  number(time_in(interval, true)));
             }));
  return object.json();
}

std::string count_json(const Row& row, const Count& count) {
  Object object;
  object.add("name", text(count.name));
  object.add("cells", json_list(count_cells(row, count), text));
  object.flag("inherited", count.is_inherited);
  return object.json();
}

void add_calls(Object& object, const Region& region) {
  object.count("calls", region.calls);
  if (region.timed_calls < region.calls) object.count("timed", region.timed_calls);
  if (region.open_calls > 0) object.count("open", region.open_calls);
  if (region.open_ms > 0) object.duration("openFor", region.open_ms);
  if (region.captured_calls > 0) object.count("captured", region.captured_calls);
  if (region.threads > 1) object.count("threads", region.threads);
}

void add_ranks(Object& object, const Section& section, const Times& times,
               const RankSpread& spread) {
  object.add("spread", spread_json(spread, section.ranks));
  object.duration("meanSelf", times.self_ms / static_cast<double>(section.ranks));
}

/// `paths` are the rows whose totals make up that of `row`.
void add_clocks(Object& object, const Section& section, const ThreadGroup& group, const Row& row,
                const std::vector<const Row*>& paths) {
  const double step_ms = section.summary.hardware.resolution_ms;
  Object host = times_object(row.region.host, group.host_total);
  if (!section.on_device && step_ms > 0) host.add("clockStepMs", number(step_ms));
  if (section.ranks > 1) {
    const RankSpread spread =
        row.on_device ? spread_over_ranks(section, paths, RankFigure::host) : row.spread;
    add_ranks(host, section, row.region.host, spread);
  }
  object.add("host", host.json());
  if (const auto& sum = row.device_sum) {
    object.figure("deviceSum", sum->ms, '=' + format_total(*sum));
  }
  if (!row.region.device) return;
  Object device = times_object(*row.region.device, group.base(row));
  if (section.on_device && step_ms > 0) device.add("clockStepMs", number(step_ms));
  if (section.ranks > 1) add_ranks(device, section, *row.region.device, row.spread);
  object.add("device", device.json());
}

void add_kernels_of(Object& object, const Section& section, const Region& region) {
  if (has_device_use(region)) object.add("use", json_list(device_use_cells(region), text));
  if (region.kernels.empty()) return;
  object.add("kernels", json_list(region.kernels, [&](const KernelTimes& kernel) {
               Object entry;
               entry.add("name", text(section.short_names.of(kernel.name)));
               entry.add("fullName", text(kernel.name));
               entry.add("cells", json_list(launch_cells(region, kernel), text));
               return entry.json();
             }));
}

/// What a row of the tree and a name's sum have in common.
Object entry_object(const Section& section, const ThreadGroup& group, const Row& row,
                    const std::vector<const Row*>& paths) {
  const Region& region = row.region;
  const std::string name = section.short_names.of(region.name);
  Object object;
  object.add("name", text(name));
  if (row.parent != Row::no_parent) object.add("parentIndex", fmt::format("{}", row.parent));
  if (name != region.name) object.add("fullName", text(region.name));
  if (!region.lane.empty()) object.add("lane", text(region.lane));
  if (row.parent_on_lane != row.parent) {
    const bool has_none = row.parent_on_lane == Row::no_parent;
    object.add("laneParentIndex", has_none ? "-1" : fmt::format("{}", row.parent_on_lane));
  }
  if (row.on_device != section.on_device) object.add("clock", text("device"));
  add_calls(object, region);
  if (region.wait_ms > 0) object.duration("waiting", region.wait_ms);
  if (region.bytes > 0) object.figure("bytes", region.bytes, format_bytes(region.bytes));
  object.flag("nearResolution", row.near_resolution);
  add_clocks(object, section, group, row, paths);
  if (!row.counts.empty()) {
    object.add("counts",
               json_list(row.counts, [&](const Count& count) { return count_json(row, count); }));
  }
  if (!region.history.intervals.empty()) object.add("history", history_json(region.history));
  if (row.rates) object.add("rates", rates_json(*row.rates));
  return object;
}

}  // namespace

std::string rows_json(const Section& section) {
  return json_list(section.rows, [&](const Row& row) {
    const bool is_in_first = &row < section.rows.data() + section.groups.front().end_row;
    const ThreadGroup& group = is_in_first ? section.groups.front() : section.groups.back();
    Object object = entry_object(section, group, row, {&row});
    add_kernels_of(object, section, row.region);
    return '\n' + object.json();
  });
}

std::string sums_json(const Section& section, Shapes shapes) {
  const auto index_of = [&](const Row* row) {
    return fmt::format("{}", row - section.rows.data());
  };
  std::vector<Object> sums;
  for (const ThreadGroup& group : section.groups) {
    for (const NameSum& name : sum_by_name(section, group, shapes)) {
      if ((shapes == Shapes::summed ? name.shapes : name.rows.size()) == 1) continue;
      sums.push_back(entry_object(section, group, name.sum, name.outermost));
      sums.back().add("rowIndices", json_list(name.rows, index_of));
      if (name.shapes > 1) sums.back().add("shapes", fmt::format("{}", name.shapes));
    }
  }
  return json_list(sums, [](const Object& sum) { return '\n' + sum.json(); });
}

std::string times_json(const Times& times) { return times_object(times, {}).json(); }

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

}  // namespace laptime::detail::page
