#include "model/rates.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/figures.hpp"
#include "model/routines.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

constexpr double fewest_clock_steps = 10;
constexpr double picosecond_ms = 1e-9;

/// A row's work and counts, without those of the regions on other lanes inside it.
struct LaneWork {
  double bytes = 0;
  double flops = 0;
  std::map<std::string_view, double> counters;
  /// The most bytes that any single operation in the row moves in one call. A loop over a small
  /// vector moves many bytes in all, but they are the same ones.
  double footprint = 0;
  /// The parts of `bytes` and `flops` that are known to be of one kind.
  double link_bytes = 0;
  double fp64_flops = 0;
  double fp32_flops = 0;
  /// Some of the work, on any lane, was stated by a region that launched nothing to do it.
  bool has_work_off_device = false;

  void add(const Region& region) {
    bytes += region.bytes;
    flops += region.flops;
    for (const auto& [name, amount] : region.counters) counters[name] += amount;
  }

  void add(const LaneWork& more) {
    bytes += more.bytes;
    flops += more.flops;
    for (const auto& [name, amount] : more.counters) counters[name] += amount;
    footprint = std::max(footprint, more.footprint);
    link_bytes += more.link_bytes;
    fp64_flops += more.fp64_flops;
    fp32_flops += more.fp32_flops;
  }
};

bool is_same_amount(double one, double other) {
  constexpr double rounding = 1e-12;
  return std::abs(one - other) <= rounding * std::abs(one);
}

/// `all` less the part of it that the children have on other lanes.
double without_other_lanes(double all, double of_children, double of_children_on_lane) {
  const double on_other_lanes = of_children - of_children_on_lane;
  return is_same_amount(all, on_other_lanes) ? 0 : all - on_other_lanes;
}

/// Whether the work that a region states beyond `inside` can have been done by its own kernels.
/// Copies and fills, whose names are in brackets, do no arithmetic.
bool launched_its_work(const Region& region, const LaneWork& inside) {
  const auto computes = [](const KernelTimes& kernel) { return !starts_with(kernel.name, "["); };
  if (!is_same_amount(region.flops, inside.flops)) {
    return std::any_of(region.kernels.begin(), region.kernels.end(), computes);
  }
  return is_same_amount(region.bytes, inside.bytes) || !region.kernels.empty();
}

std::vector<LaneWork> lane_work(const std::vector<Row>& rows, const ExecutorProfile& summary) {
  std::vector<LaneWork> children(rows.size());
  std::vector<LaneWork> on_lane(rows.size());  // Its descendants' work, until a row is reached.
  for (std::size_t index = rows.size(); index-- > 0;) {
    const Row& row = rows[index];
    const Region& region = row.region;
    LaneWork& inside = children[index];
    LaneWork& work = on_lane[index];
    const auto calls = static_cast<double>(std::max<std::uint64_t>(region.calls, 1));
    work.footprint = std::max(work.footprint, (region.bytes - inside.bytes) / calls);
    work.bytes = std::max(without_other_lanes(region.bytes, inside.bytes, work.bytes), 0.0);
    work.flops = std::max(without_other_lanes(region.flops, inside.flops, work.flops), 0.0);
    work.has_work_off_device = inside.has_work_off_device || !launched_its_work(region, inside);
    if (is_timed_by_kernels(region)) {
      // Its time is that of all kernels inside it, on whichever lane, and of nothing on the host.
      work.bytes = work.has_work_off_device ? 0 : region.bytes;
      work.flops = work.has_work_off_device ? 0 : region.flops;
    }
    if (crosses_link(row, summary)) work.link_bytes = work.bytes;
    if (!region.precision.empty()) {
      work.fp64_flops = region.precision == "fp64" ? work.flops : 0;
      work.fp32_flops = region.precision == "fp32" ? work.flops : 0;
    }
    std::map<std::string_view, double> counters;
    for (const auto& [name, amount] : region.counters) {
      counters[name] = without_other_lanes(amount, inside.counters[name], work.counters[name]);
    }
    work.counters = std::move(counters);
    if (row.parent != Row::no_parent) {
      children[row.parent].add(region);
      children[row.parent].has_work_off_device |= work.has_work_off_device;
    }
    if (row.parent_on_lane != Row::no_parent) on_lane[row.parent_on_lane].add(work);
  }
  return on_lane;
}

/// A parent's counts must have been added before its children's.
void add_counts(std::vector<Row>& rows, Row& row, const LaneWork& work) {
  for (const auto& [name, amount] : row.region.counters) {
    row.counts.push_back({name, amount, work.counters.at(name), false, {}});
  }
  if (row.parent == Row::no_parent) return;
  for (Count& outer : rows[row.parent].counts) {
    const auto same = row.region.counters.find(outer.name);
    outer.is_inherited |=
        same != row.region.counters.end() && is_same_amount(outer.amount, same->second);
  }
}

std::string_view precision_of(const LaneWork& work) {
  if (work.flops <= 0) return {};
  if (is_same_amount(work.flops, work.fp64_flops)) return "fp64";
  return is_same_amount(work.flops, work.fp32_flops) ? "fp32" : "";
}

/// A device that beats an arithmetic peak has tensor cores, which the other rows may use as well.
void withdraw_shares_of(Rates::Limit beaten, std::vector<Row>& rows) {
  const auto is_against_it = [&](const Row& row) {
    return row.on_device && row.rates && row.rates->limit == beaten;
  };
  const auto beats_it = [&](const Row& row) {
    return is_against_it(row) && row.rates && row.rates->beats_peak && !row.near_resolution;
  };
  if (std::none_of(rows.begin(), rows.end(), beats_it)) return;
  for (Row& row : rows) {
    if (!is_against_it(row) || !row.rates || row.rates->beats_peak) continue;
    row.rates->limit = Rates::Limit::unknown;
    row.rates->peak = row.rates->peak_share = 0;
  }
}

}  // namespace

HardwareLimits hardware_of(const Section& section, bool on_device) {
  HardwareLimits hardware = section.summary.hardware;
  if (on_device && (!section.on_device || is_process_profiler(section.summary))) {
    // What a host executor measured is not of its lanes' device, apart from the link between them.
    hardware.bandwidth_gbs = hardware.cache_gbs = 0;
    hardware.gflops = {};
  } else if (!on_device && hardware.gflops.threads <= 0) {
    // A host's arithmetic peak says nothing without the number of threads that reached it.
    hardware.gflops = {};
  }
  return hardware;
}

/// A host executor's own "copy to device" stays within the host's memory.
bool crosses_link(const Row& row, const ExecutorProfile& summary) {
  const bool has_device = summary.kind != "host" || row.on_device ||
                          summary.hardware.link_gbs > 0 || is_process_profiler(summary);
  const std::string& name = row.region.name;
  return has_device && row.region.flops <= 0 &&
         (names_link_copy(name) || (row.on_device && names_upload_or_download(name)));
}

void add_rates(Section& section) {
  const ExecutorProfile& summary = section.summary;
  const std::vector<LaneWork> works = lane_work(section.rows, summary);
  for (std::size_t index = 0; index < section.rows.size(); ++index) {
    Row& row = section.rows[index];
    const Region& region = row.region;
    const LaneWork& work = works[index];
    add_counts(section.rows, row, work);
    const Times* times = row.times();
    if (times == nullptr || region.timed_calls == 0 || !section.clock_sees_work(row)) continue;
    row.near_resolution = row.typical_ms() < fewest_clock_steps * summary.hardware.resolution_ms;
    if (times->total_ms <= picosecond_ms || region.open_calls > 0 ||
        (summary.shared_stream && (row.on_device || !section.has_both_clocks()))) {
      continue;
    }
    for (Count& count : row.counts) {
      if (count.on_lane > 0) count.ms_each = times->total_ms / count.on_lane;
    }
    if (work.bytes <= 0 && work.flops <= 0) continue;
    const bool threads_may_overlap =
        !row.on_device || (summary.timeline.stream_per_thread && region.lane.empty());
    const double per_ns = 1e-6 / times->total_ms;
    Rates& rates = row.rates.emplace(Rates{work.bytes * per_ns, work.flops * per_ns});
    rates.precision = precision_of(work);
    // A message's bytes cross a network or wait for another rank, and neither has a measured limit.
    if (is_mpi_call(region.name)) continue;
    if (threads_may_overlap && region.threads > 1) {
      rates.limit = Rates::Limit::per_thread;
      continue;
    }
    const std::size_t around = row.parent_on_lane == Row::no_parent ? index : row.parent_on_lane;
    const double link_bytes =
        is_same_amount(work.bytes, work.link_bytes) ? work.bytes : work.link_bytes;
    set_limit(rates, {link_bytes * per_ns, work.footprint, works[around].footprint},
              hardware_of(section, row.on_device));
  }
  withdraw_shares_of(Rates::Limit::fp64, section.rows);
  withdraw_shares_of(Rates::Limit::fp32, section.rows);
}

std::optional<Rates> span_rates(const Region& span) {
  const double ms = span.host.total_ms;
  if (span.open_calls > 0 || ms <= picosecond_ms || (span.bytes <= 0 && span.flops <= 0)) return {};
  return Rates{span.bytes / ms * 1e-6, span.flops / ms * 1e-6};
}

std::array<std::string, 4> count_cells(const Row& row, const Count& count) {
  std::array<std::string, 4> cells{format_count(count.amount)};
  if (row.region.calls > 1 && row.region.open_calls == 0) {
    cells[1] = format_count(count.amount / static_cast<double>(row.region.calls));
  }
  if (!count.ms_each) return cells;
  const auto with_marks = [&](const std::string& figure) {
    return fmt::format("{}{}{}{}", estimate_mark(row.times()->estimated), figure,
                       is_unbounded(*row.times()) ? "?" : "", row.near_resolution ? "*" : "");
  };
  cells[2] = with_marks(format_unit_rate(1e3 / *count.ms_each));
  cells[3] = with_marks(format_unit_cost(*count.ms_each));
  return cells;
}

}  // namespace laptime::detail
