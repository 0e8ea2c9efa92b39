#include "model/legend.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/figures.hpp"
#include "model/kernels.hpp"
#include "model/limit_notes.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

std::string share_note(const Section& section, const ThreadGroup& group) {
  const bool of_workers = group.threads == ThreadGroup::Threads::workers;
  return fmt::format(
      "{}: of the {} of {} in all outermost regions{}{}{}.",
      of_workers ? "Worker threads' share" : "Share", format_total(group.total),
      of_workers ? std::string(section.clock()) + " time" : describe_time(group, section.clock()),
      of_workers ? " that they ran" : "", section.ranks > 1 ? ", summed over the ranks" : "",
      section.has_both_clocks() ? ", except on a lane that has device times" : "");
}

void add_lane_note(std::vector<std::string>& notes, const Section& section) {
  if (section.all.lane_totals.empty()) return;
  notes.push_back(fmt::format(
      "@name: on that lane, so no part of its parent's {}. Its {} of the lane's device time{}.",
      section.on_device ? "device time or rates" : "rates",
      section.on_device ? "share is" : "self time, share and rates are",
      section.groups.size() > 1 ? " in its group of threads" : ""));
}

void add_note_on_lacking_rates(std::vector<std::string>& notes, const Section& section,
                               const std::vector<const Row*>& shown) {
  std::set<std::string> lanes;
  for (const Row* row : shown) {
    if (!section.clock_sees_work(*row) &&
        (row->region.bytes > 0 || row->region.flops > 0 || !row->counts.empty())) {
      lanes.insert(row->region.lane);
    }
  }
  if (lanes.empty()) return;
  if (is_asynchronous(section.summary)) {
    notes.emplace_back(
        "No rates: this executor only queues its work, and no device times were recorded.");
    return;
  }
  notes.push_back(
      fmt::format("No rates on the lane \"{:.60}\"{}: a lane only queues its work, and that has no "
                  "device times.",
                  valid_utf8(*lanes.begin()),
                  lanes.size() > 1 ? fmt::format(" and {} more", lanes.size() - 1) : ""));
}

/// The notes that say what the section's figures are parts of.
std::vector<std::string> notes_on_bases(const Section& section) {
  std::vector<std::string> notes;
  for (const ThreadGroup& group : section.groups) {
    const Row* rows = section.rows.data();
    const bool has_only_lanes =
        !group.lane_totals.empty() &&
        (group.total.ms <= 0 || std::all_of(rows + group.first_row, rows + group.end_row,
                                            [](const Row& row) { return row.is_timed_on_lane(); }));
    if (!section.rows.empty() && !has_only_lanes) notes.push_back(share_note(section, group));
  }
  add_lane_note(notes, section);
  const auto ran_on_both = [](const Row& row) {
    return is_split_between_threads(main_thread_part(row.region));
  };
  if (section.groups.size() > 1 &&
      std::any_of(section.rows.begin(), section.rows.end(), ran_on_both)) {
    notes.emplace_back(
        "The main thread also ran some of the workers' regions; that time is in both bases.");
    if (section.on_device || !section.all.lane_totals.empty()) {
      notes.back() +=
          " Its part of their device time is guessed from host time, so its shares may be off.";
    }
  }
  if (section.sums_threads()) {
    const auto is_workers_alone = [&](const Row& row) {
      return row.depth > 0 || (row.region.worker_ms > 0 && !ran_on_both(row));
    };
    // Kernels that overlap count once, whichever threads launched them.
    const auto is_by_kernels = [](const Row& row) { return is_timed_by_kernels(row.region); };
    notes.push_back(fmt::format(
        "{} these regions, so their {}times are sums over threads.",
        std::all_of(section.rows.begin(), section.rows.end(), is_workers_alone)
            ? "Worker threads ran all"
            : "The main thread and worker threads ran",
        std::any_of(section.rows.begin(), section.rows.end(), is_by_kernels) ? "host " : ""));
  }
  if (section.summary.timer) {
    notes.emplace_back(
        "Timer: the spans that the program read. They may overlap regions, and are in no share.");
  }
  if (!section.summary.spans.empty()) {
    notes.emplace_back("Span: host time that need not nest. It is in no share.");
  }
  if (is_process_profiler(section.summary) && !section.is_alone) {
    notes.emplace_back(
        "process: these regions may enclose those of other sections, so do not add them to "
        "theirs.");
  }
  return notes;
}

}  // namespace

std::vector<std::string> legend(const Section& section) {
  std::vector<const Row*> all;
  all.reserve(section.rows.size());
  for (const Row& row : section.rows) all.push_back(&row);
  return legend(section, all);
}

std::vector<std::string> legend(const Section& section, const std::vector<const Row*>& shown) {
  const HardwareLimits& hardware = section.summary.hardware;
  std::vector<std::string> notes = notes_on_bases(section);
  const auto note_if_any = [&](auto applies, std::string note) {
    if (std::any_of(shown.begin(), shown.end(), [&](const Row* row) { return applies(*row); })) {
      notes.push_back(std::move(note));
    }
  };
  add_limit_notes(notes, section, shown);
  add_note_on_lacking_rates(notes, section, shown);
  note_if_any([](const Row& row) { return row.device_sum.has_value(); },
              "=: the region has no device span of its own; this is the sum of those inside it.");
  note_if_any([](const Row& row) { return is_timed_by_kernels(row.region); },
              "Device time outside lanes is that in which a region's kernels or copies ran.");
  note_if_any([](const Row& row) { return has_device_use(row.region); },
              "Busy: a kernel or copy launched inside ran. Idle: the rest, which recording them "
              "lengthens.");
  note_if_any([](const Row& row) { return !row.counts.empty(); },
              "Counter: children's counts are included. Rate and Each leave out other lanes'.");
  note_if_any([](const Row& row) { return row.near_resolution; },
              fmt::format("*: calls are too near the clock's resolution of {} to be trusted.",
                          format_duration(hardware.resolution_ms)));
  // A sum carries the marks of the rows in it, whether or not those are shown.
  const auto any_row = [&](auto applies) {
    return std::any_of(section.rows.begin(), section.rows.end(),
                       [&](const Row& row) { return applies(row.region); });
  };
  if (any_row([](const Region& region) {
        return region.host.estimated ||
               (region.device && region.device->estimated && !is_timed_by_kernels(region));
      })) {
    notes.emplace_back("~: an estimate, scaled up from the calls that were timed.");
  }
  if (any_row([](const Region& region) {
        return (is_timed_by_kernels(region) && region.device->estimated) ||
               (region.kernels_incomplete && region.busy_ms > 0 &&
                !lists_kernel(region, other_kernels));
      })) {
    notes.emplace_back(
        "~ and ?: kernel records may be missing or late, so the device time may be wrong.");
  }
  if (any_row([](const Region& region) {
        return region.kernels_incomplete && lists_kernel(region, other_kernels);
      })) {
    notes.push_back(fmt::format(
        "~ and ?: a kernel may lack launches that were lost, or that a rank counted among {}.",
        other_kernels));
  }
  if (any_row([](const Region& region) {
        return is_timed_by_kernels(region) ? is_unbounded(region.host)
                                           : has_unbounded_total(region);
      })) {
    notes.emplace_back(
        "?: the estimate has no error bound, as the untimed calls may be unlike the rest.");
  }
  const std::vector<Region>& spans = section.summary.spans;
  const auto is_open = [](const Region& region) { return region.open_calls > 0; };
  if (std::any_of(spans.begin(), spans.end(), is_open) || any_row(is_open)) {
    notes.emplace_back("[open]: a call is still running; its time so far is in the host total.");
  }
  note_if_any([](const Row& row) { return row.region.captured_calls > 0; },
              "[captured]: calls inside a graph capture ran nothing; time the graph's launch.");
  if (section.ranks > 1) {
    notes.emplace_back(
        "Imbalance: how far the slowest rank is above the mean. A rank that never ran it counts as "
        "0.");
  }
  if (section.summary.overhead_ms > 0) {
    const bool has_kernels = any_row([](const Region& region) { return region.busy_ms > 0; });
    notes.push_back(fmt::format("Profiling cost about {} of host time{}.",
                                format_duration(section.summary.overhead_ms),
                                has_kernels ? ", apart from recording the kernels" : ""));
  }
  return notes;
}

}  // namespace laptime::detail
