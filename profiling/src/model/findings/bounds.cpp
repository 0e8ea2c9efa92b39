#include "model/findings/bounds.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/rank_spread.hpp"
#include "model/rates.hpp"
#include "model/routines.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

double per_call(double total, const Row& row) {
  return total / static_cast<double>(std::max<std::uint64_t>(row.region.calls, 1));
}

const char* mark_of(const Row& row) { return estimate_mark(row.times()->estimated); }

/// The self time of the rows that come near a limit to which `applies`, by their own work too. A
/// parent's rates include its children's work, which says nothing of its self time.
Weighed time_near_peak(const Section& section, const ThreadGroup& group,
                       bool (*applies)(const Rates&)) {
  constexpr double near_peak = 0.6;
  std::vector<double> bytes_inside(section.rows.size());
  std::vector<double> flops_inside(section.rows.size());
  for (const Row& row : section.rows) {
    if (row.depth == 0) continue;
    bytes_inside[row.parent] += row.region.bytes;
    flops_inside[row.parent] += row.region.flops;
  }
  return weigh_rows(section, group, [&](const Row& row, const Times& times) {
    if (!row.rates || row.rates->peak_share < near_peak || row.near_resolution ||
        !applies(*row.rates))
      return 0.0;
    const auto index = static_cast<std::size_t>(&row - section.rows.data());
    const double own_work = row.rates->is_set_against_arithmetic()
                                ? row.region.flops - flops_inside[index]
                                : row.region.bytes - bytes_inside[index];
    return own_work >= near_peak * row.rates->peak * 1e6 * times.self_ms ? times.self_ms : 0;
  });
}

const char* doubt_about_peak(const Section& section) {
  return section.summary.hardware.unsteady_low_gbs > 0
             ? " The probe was unsteady, so the true peak may be higher."
             : "";
}

Finding bound_by_bandwidth(const Section& section, const ThreadGroup& group) {
  const Weighed busy = time_near_peak(section, group, [](const Rates& rates) {
    return rates.limit == Rates::Limit::memory && !rates.may_fit_cache;
  });
  if (busy.row == nullptr || busy.sum < most_of_the_time * group.total.ms) return {};
  const Rates rates = busy.row->rates.value_or(Rates{});
  return fmt::format(
      "Bound by memory bandwidth: {0}{1:.0f}% of {2} is in regions near the measured peak. The "
      "largest, {3}, moves {4}{5} GB/s, {4}{6} of it.{7} To go faster, move fewer bytes.",
      busy.mark(group.total), 100 * busy.sum / group.total.ms,
      describe_time(group, section.clock()), section.quoted_path(*busy.row), mark_of(*busy.row),
      format_number(rates.gbs), describe_share(rates), doubt_about_peak(section));
}

Finding bound_by_arithmetic(const Section& section, const ThreadGroup& group) {
  const Weighed busy = time_near_peak(
      section, group, [](const Rates& rates) { return rates.is_set_against_arithmetic(); });
  if (busy.row == nullptr || busy.sum < most_of_the_time * group.total.ms) return {};
  const Rates rates = busy.row->rates.value_or(Rates{});
  return fmt::format(
      "Bound by arithmetic: {0}{1:.0f}% of the {2} in regions is near the measured peak. The "
      "largest, {3}, reaches {4}{5}, {4}{6} of it.{7} To go faster, do fewer flops{8}.",
      busy.mark(group.total), 100 * busy.sum / group.total.ms,
      describe_time(group, section.clock()), section.quoted_path(*busy.row), mark_of(*busy.row),
      describe_rate(rates), describe_share(rates), doubt_about_peak(section),
      rates.limit == Rates::Limit::fp64 ? " or use a lower precision" : "");
}

/// Only device times count, since the host also waits in a copy for the kernels before it.
Finding bound_by_transfers(const Section& section, const ThreadGroup& group) {
  const Weigh copying = [&](const Row& row, const Times& times) {
    return row.on_device && crosses_link(row, section.summary) ? times.self_ms : 0;
  };
  // Beside an executor's own stream, a lane that only copies is there to hide those copies.
  const Weighed copies = (section.on_device ? weigh_rows : weigh_lanes)(section, group, copying);
  const Total base = section.on_device ? group.total : time_on_lanes(group);
  if (copies.row == nullptr || copies.sum < most_of_the_time * base.ms ||
      copies.sum < 0.1 * group.total.ms) {
    return {};
  }
  const Row& row = *copies.row;
  std::string figures = counted(row.region.calls, "call");
  if (row.region.bytes > 0) figures += " of " + format_bytes(per_call(row.region.bytes, row));
  if (row.rates && row.rates->has_share()) {
    figures +=
        fmt::format(", at {}{} of the link's bandwidth", mark_of(row), describe_share(*row.rates));
  }
  return fmt::format(
      "Transfers dominate: copies between host and device take {}{:.0f}% of {}, above all {} "
      "({}). Keep the data on the device, or overlap the copies with work.",
      copies.mark(base), std::min(100 * copies.sum / base.ms, 100.0),
      describe_time(group, "device"), section.quoted_path(row), figures);
}

/// What the kernels' records say of a group's outermost regions.
struct DeviceUse {
  double busy_ms = 0;
  double idle_ms = 0;
  double others_busy_ms = 0;  ///< Of the regions that `busy_ms` leaves out.
  std::uint64_t launches = 0;
  const Row* most_launching = nullptr;
  std::uint64_t most_launches = 0;
};

/// A lower bound on the time that one thread spent in regions whose kernels are known.
double longest_thread_ms(const Section& section, const ThreadGroup& group) {
  double longest_ms = 0;
  for (const Row* row : outermost_rows(section, group)) {
    const Region& region = row->region;
    if (!region.idle_ms && !is_timed_by_kernels(region)) continue;
    const double ms = region.idle_ms ? region.busy_ms + *region.idle_ms : region.host.total_ms;
    longest_ms = std::max(longest_ms, per_thread(ms, region));
  }
  return longest_ms;
}

/// While one thread launches nothing, others may keep the device busy. So only this much counts as
/// idle: the time of the group's longest thread, less the busy time of all threads.
void allow_for_other_threads(DeviceUse& use, const Section& section, const ThreadGroup& group) {
  bool has_workers = false;
  double all_busy_ms = 0;
  for (const Row* row : outermost_rows(section, section.all)) {
    has_workers |= row->region.worker_ms > 0;
    all_busy_ms += row->region.busy_ms;
  }
  if (!has_workers) return;
  const double longest_ms = group.threads == ThreadGroup::Threads::main
                                ? use.busy_ms + use.idle_ms
                                : longest_thread_ms(section, group);
  use.others_busy_ms = all_busy_ms - use.busy_ms;
  use.idle_ms = std::max(longest_ms - all_busy_ms, 0.0);
}

/// Empty unless it is known for nearly all of the group's time. Without launches if lanes kept the
/// device busy, since the idle time of one stream then says nothing of the device.
std::optional<DeviceUse> device_use(const Section& section, const ThreadGroup& group) {
  constexpr double nearly_all = 0.9;
  DeviceUse use;
  bool has_spans = true;
  bool is_counted = false;  // These two are of the row's outermost region.
  bool is_by_kernels = false;
  bool has_lanes_apart = false;
  bool has_kernels = false;
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    const Row& row = section.rows[index];
    const Region& region = row.region;
    if (row.depth == 0) {
      is_by_kernels = is_timed_by_kernels(region) && !region.device->estimated;
      is_counted = region.lane.empty() && (region.idle_ms || is_by_kernels);
    }
    has_kernels |= !region.kernels.empty();
    has_lanes_apart |= !is_by_kernels &&
                       (awaited_lane(region) || (!region.lane.empty() && !region.kernels.empty()));
    if (!is_counted) continue;
    if (row.depth == 0) {
      use.busy_ms += region.busy_ms;
      use.idle_ms += region.idle_ms.value_or(0);
      has_spans &= !is_by_kernels;
    }
    std::uint64_t launches = 0;
    for (const KernelTimes& kernel : region.kernels) launches += kernel.calls;
    use.launches += launches;
    if (launches <= use.most_launches) continue;
    use.most_launches = launches;
    use.most_launching = &row;
  }
  if (has_kernels && has_lanes_apart) return DeviceUse{};
  if (use.launches == 0 || use.busy_ms + use.idle_ms < nearly_all * group.total.ms) return {};
  // Without spans, the device was idle at least while the host's time exceeded the kernels'.
  if (!has_spans) use.idle_ms = std::max(group.host_total.ms - use.busy_ms, 0.0);
  allow_for_other_threads(use, section, group);
  return use;
}

/// Longer gaps between kernels come from the host's own work, and not from launching.
Finding idle_between_launches(const Section& section, const DeviceUse& use) {
  constexpr double launch_gap_ms = 0.025;
  if (use.launches == 0) return {};
  const auto launches = static_cast<double>(use.launches);
  const double idle_share = use.idle_ms / (use.idle_ms + use.busy_ms + use.others_busy_ms);
  if (use.launches < 100 * section.ranks || idle_share < most_of_the_time ||
      use.idle_ms > launch_gap_ms * launches)
    return {};
  return fmt::format(
      "Bound by launches: the device is idle for {:.0f}% of the time, between {} kernels and "
      "copies of {} each on average, launched above all in {}. Recording them slows each launch, "
      "so check the time without that. Fuse kernels or use a graph.",
      100 * idle_share, use.launches, format_duration(use.busy_ms / launches),
      section.quoted_path(*use.most_launching));
}

Finding bound_by_launches(const Section& section, const ThreadGroup& group) {
  if (const auto use = device_use(section, group)) return idle_between_launches(section, *use);
  constexpr double short_call_ms = 0.025;
  constexpr double host_keeps_device_waiting = 0.7;
  // A device span includes the host's time to record its events, which the host span leaves out.
  double calls = 0;
  for (const Row& row : section.rows) calls += static_cast<double>(row.region.calls);
  const auto issuing_ms = [&](const Region& region) {
    return region.host.total_ms - region.wait_ms +
           section.summary.overhead_ms * static_cast<double>(region.calls) / calls;
  };
  const Weighed issuing = weigh_rows(section, group, [&](const Row& row, const Times&) {
    return row.depth == 0 ? issuing_ms(row.region) : 0;
  });
  const Weighed tiny = weigh_rows(section, group, [&](const Row& row, const Times& times) {
    const bool is_tiny = !awaited_lane(row.region) && row.region.calls >= 100 &&
                         is_known(times, times.median_ms) && times.median_ms < short_call_ms &&
                         issuing_ms(row.region) >= host_keeps_device_waiting * times.total_ms;
    return is_tiny ? times.self_ms : 0;
  });
  if (tiny.row == nullptr || issuing.sum < host_keeps_device_waiting * group.total.ms ||
      tiny.sum < most_of_the_time * group.total.ms)
    return {};
  return fmt::format(
      "Bound by launches: the host takes {} to issue {} of device time, {}{:.0f}% of which is in "
      "very short calls such as {} ({} calls of {}). Fuse kernels or use a graph.",
      format_total({issuing.sum, 0, group.host_total.estimated}), format_total(group.total),
      tiny.mark(group.total), 100 * tiny.sum / group.total.ms, section.quoted_path(*tiny.row),
      tiny.row->region.calls, format_duration(tiny.row->times()->median_ms));
}

/// Time in MPI counts as waiting too.
const char* what_is_awaited(const Section& section, const ThreadGroup& group, double wait_ms) {
  double in_mpi_ms = 0;
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    const Row& row = section.rows[index];
    const bool is_inner = row.depth > 0 && is_mpi_call(section.rows[row.parent].region.name);
    if (is_mpi_call(row.region.name) && !is_inner) in_mpi_ms += row.region.wait_ms;
  }
  if (in_mpi_ms > 0.99 * wait_ms) return "in MPI";
  return in_mpi_ms > 0.01 * wait_ms ? "for the device or in MPI" : "for the device";
}

Finding bound_by_waiting(const Section& section, const ThreadGroup& group) {
  double wait_ms = 0;
  for (std::size_t index = group.first_row; index < group.end_row; ++index) {
    if (section.rows[index].depth == 0) wait_ms += section.rows[index].region.wait_ms;
  }
  // Every GPU program waits once at its end, so only a region that is called often is evidence.
  const Weighed waits = weigh_rows(section, group, [](const Row& row, const Times& /*times*/) {
    return row.region.calls >= 10 ? row.region.wait_ms : 0;
  });
  if (waits.row == nullptr || waits.largest < most_of_the_time * group.host_total.ms) return {};
  const Row& row = *waits.row;
  return fmt::format(
      "Bound by waiting: the host spends {}{:.0f}% of its time waiting {}, most of it in "
      "{} ({} calls, waiting {} each). Wait less often, or overlap host work.",
      estimate_mark(group.host_total.estimated), 100 * wait_ms / group.host_total.ms,
      what_is_awaited(section, group, wait_ms), section.quoted_path(row), row.region.calls,
      format_duration(per_call(row.region.wait_ms, row)));
}

}  // namespace

Finding bound_by(const Section& section, const ThreadGroup& group) {
  Finding bound = bound_by_transfers(section, group);
  if (!bound) bound = bound_by_bandwidth(section, group);
  if (!bound) bound = bound_by_arithmetic(section, group);
  if (!bound && section.on_device) bound = bound_by_launches(section, group);
  if (!bound && section.on_device) bound = bound_by_waiting(section, group);
  return bound;
}

}  // namespace laptime::detail
