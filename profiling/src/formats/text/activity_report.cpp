#include <fmt/format.h>

#include <laptime/profiling/activity.hpp>
#include <ostream>

#include "formats/text/grid.hpp"
#include "model/intervals.hpp"
#include "model/kernels.hpp"
#include "model/text.hpp"

namespace laptime {
namespace {

using detail::counted;
using detail::format_bytes;
using detail::format_duration;
using detail::Grid;
using detail::to_ms;
using detail::write_wrapped;

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string number_if(bool is_shown, std::uint64_t number) {
  return is_shown ? std::to_string(number) : "";
}

std::uint64_t product(const std::array<std::uint32_t, 3>& sizes) {
  return std::uint64_t{sizes[0]} * sizes[1] * sizes[2];
}

class Report {
 public:
  Report(std::ostream& out, const Activity& activity) : out_(out), activity_(activity) {}

  void write() {
    write_heading();
    if (activity_.unavailable.empty()) {
      write_traced(ActivitySection::host, "Host", "runtime and driver calls took");
      write_traced(ActivitySection::device, "Device", "the device was busy for");
    } else {
      paragraph(fmt::format("Calls and device work were not traced: {}.", activity_.unavailable));
    }
    write_annotations(ActivitySection::ranges, "NVTX ranges, timed on the host:");
    write_loads();
    write_annotations(ActivitySection::marks, "NVTX markers:");
    write_notes();
  }

 private:
  void paragraph(std::string_view text) {
    out_ << '\n';
    write_wrapped(out_, text);
  }

  bool lost_records() const { return activity_.dropped > 0 || activity_.incomplete > 0; }

  bool has(ActivitySection section) const {
    return std::any_of(activity_.records.begin(), activity_.records.end(),
                       [&](const auto& record) { return section_of(record.kind) == section; });
  }

  /// Whether a column would say anything: the section's records differ in it, or all is asked for.
  bool shows(ActivitySection section, std::uint32_t ActivityRecord::*field) const {
    const ActivityRecord* first = nullptr;
    for (const ActivityRecord& record : activity_.records) {
      if (section_of(record.kind) != section) continue;
      if (first == nullptr) first = &record;
      if (record.*field != first->*field) return true;
    }
    return activity_.options.raw;
  }

  void write_heading() {
    const std::size_t count = activity_.records.size();
    std::string text = fmt::format("Traced {}", format_duration(to_ms(activity_.duration_ns)));
    if (activity_.passes > 0) text += " in " + counted(activity_.passes, "pass", "es");
    text += ": " + counted(count, "record");
    if (count > 0 && !activity_.records[0].tag.empty()) {
      text += ", tagged " + activity_.records[0].tag;
    }
    write_wrapped(out_, text + '.');
  }

  void write_traced(ActivitySection section, const char* side, const char* what) {
    if (!has(section)) {
      paragraph(fmt::format("No {}-side activity was recorded{}.", detail::lower_case(side),
                            lost_records() ? ", but records were lost" : ""));
      return;
    }
    const double ms = activity_.busy_ms(section);
    const double share = activity_.duration_ns > 0 ? ms / to_ms(activity_.duration_ns) : 0;
    paragraph(fmt::format("{}-side activity: {} {}{} ({} of the trace)", side, what,
                          lost_records() ? "at least " : "", format_duration(ms), percent(share)));
    write_table(section);
  }

  void write_annotations(ActivitySection section, const char* heading) {
    if (!has(section)) return;
    paragraph(heading);
    write_table(section);
  }

  void write_table(ActivitySection section) {
    if (activity_.options.trace) {
      write_entries(section);
    } else {
      write_summary(section);
    }
  }

  void write_summary(ActivitySection section) {
    Grid grid("name", {"share", "total", "calls", "mean", "std dev", "min", "max"});
    for (const ActivitySummary& row : activity_.summary(section)) {
      const std::string calls = std::to_string(row.calls);
      if (section == ActivitySection::marks) {
        grid.add_row(0, row.name, {"", "", calls});
        continue;
      }
      const KernelTimes times{{},         row.calls,  row.total_ms,
                              row.min_ms, row.max_ms, row.deviation_ms};
      grid.add_row(0, row.name,
                   detail::with_spread_cells({percent(row.share), format_duration(row.total_ms),
                                              calls, format_duration(row.mean_ms)},
                                             times));
    }
    grid.write(out_);
  }

  void write_entries(ActivitySection section) {
    const bool on_device = section == ActivitySection::device;
    const bool has_id = on_device || section == ActivitySection::host;
    const bool shows_thread = !on_device && shows(section, &ActivityRecord::thread);
    const bool shows_device = on_device && shows(section, &ActivityRecord::device);
    Grid grid("name", {"ID", "start ms", "time", "thread", "GPU", "stream", "blocks", "threads",
                       "regs", "shared", "size"});
    for (const ActivityRecord& record : activity_.records) {
      if (section_of(record.kind) != section) continue;
      const bool is_kernel = record.kind == ActivityKind::kernel;
      const LaunchShape& shape = record.shape;
      const std::string_view region = activity_.region_of(record);
      grid.add_row(
          0, region.empty() ? record.name : fmt::format("{} in {}", record.name, region),
          {number_if(has_id, record.id), fmt::format("{:.3f}", to_ms(record.start_ns)),
           record.kind != ActivityKind::mark ? format_duration(record.duration_ms()) : "",
           number_if(shows_thread, record.thread), number_if(shows_device, record.device),
           number_if(on_device, record.stream), number_if(is_kernel, product(shape.grid)),
           number_if(is_kernel, product(shape.block)), number_if(is_kernel, shape.registers),
           shape.shared_bytes > 0 ? format_bytes(shape.shared_bytes) : "",
           on_device && !is_kernel ? format_bytes(static_cast<double>(record.bytes)) : ""});
    }
    grid.write(out_);
  }

  void write_loads() {
    // Device work whose records are missing would be mistaken for idle time.
    const bool knows_idle = !lost_records() && activity_.unattributed == 0;
    Grid grid("range", {"kernels", "span", "kernel time", "copies and fills", "idle"});
    for (const ActivitySummary& row : activity_.summary(ActivitySection::ranges)) {
      const RangeLoad& load = row.load;
      if (load.kernels == 0 && load.busy_ns == 0) continue;
      const std::int64_t other_ns = load.busy_ns - load.kernel_ns;
      grid.add_row(
          0, row.name,
          {std::to_string(load.kernels), format_duration(to_ms(load.span_ns)),
           format_duration(to_ms(load.kernel_ns)),
           other_ns > 0 ? format_duration(to_ms(other_ns)) : "",
           knows_idle && load.span_ns > 0 ? percent(1 - to_ms(load.busy_ns) / to_ms(load.span_ns))
                                          : ""});
    }
    if (!grid.has_rows()) return;
    paragraph("Device work by the range that launched it, inner ranges included:");
    grid.write(out_);
  }

  void write_notes() {
    std::vector<std::string> notes = activity_.warnings;
    if (lost_records()) {
      notes.push_back(fmt::format(
          "Records lost: {} dropped for lack of room, {} incomplete (still running at the end, or "
          "unreadable). Counts and totals are too low, and no idle share is shown.",
          activity_.dropped, activity_.incomplete));
    }
    if (activity_.unattributed > 0) {
      notes.push_back(
          fmt::format("Device records with no known launching call: {}. They count in no range, "
                      "and no idle share is shown.",
                      activity_.unattributed));
    }
    if (activity_.profiling_was_off) {
      notes.emplace_back(
          "The executor's profiling was off, and meanwhile its regions and its solvers' left no "
          "ranges: call enable_profiling() before the trace.");
    }
    if (!activity_.nvtx_unavailable.empty()) {
      notes.push_back(fmt::format("The application's own NVTX calls were not collected: {}.",
                                  activity_.nvtx_unavailable));
    }
    if (!notes.empty()) out_ << '\n';
    for (const std::string& note : notes) write_wrapped(out_, note);
  }

  std::ostream& out_;
  const Activity& activity_;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const Activity& activity) {
  Report(out, activity).write();
  return out;
}

}  // namespace laptime
