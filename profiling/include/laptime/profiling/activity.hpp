#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <laptime/profiling/export.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace laptime {

/// What an activity trace keeps, and how it prints.
struct ActivityOptions {
  /// Print every entry in time order, instead of a summary by name.
  bool trace = false;
  /// Keep housekeeping calls, mangled kernel names and the vendor's own IDs.
  bool raw = false;
  /// The bytes that records may take, at some 200 each. Later ones are counted as dropped.
  std::size_t memory_limit = std::size_t{512} << 20;
  /// How long benchmark_activity() repeats the work.
  double benchmark_ms = 1000;
};

/// What a record stands for.
enum class ActivityKind : std::uint8_t {
  runtime_call,
  driver_call,
  kernel,
  copy,
  fill,
  range,
  mark
};

/// The parts of the report.
enum class ActivitySection { host, device, ranges, marks };

/// The part of the report that lists records of `kind`.
LAPTIME_EXPORT ActivitySection section_of(ActivityKind kind) noexcept;

/// How a kernel was launched.
struct LaunchShape {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t registers = 0;     ///< For each thread.
  std::uint32_t shared_bytes = 0;  ///< For each block, static and dynamic together.
};

/// The device work that a range launched, that of the ranges inside it included.
struct RangeLoad {
  std::uint64_t kernels = 0;
  std::int64_t kernel_ns = 0;  ///< While at least one of its kernels ran.
  std::int64_t busy_ns = 0;    ///< The same for its kernels, copies and fills together.
  /// From when a stream that it uses reached the range until the range and its work had ended.
  std::int64_t span_ns = 0;
};

/// One call, kernel, copy, fill, range or mark. Times are nanoseconds since the trace began.
struct ActivityRecord {
  ActivityKind kind = ActivityKind::kernel;
  bool housekeeping = false;  ///< A call that is kept only under ActivityOptions::raw.
  bool from_nvtx = false;     ///< A range or mark that the application made through NVTX.
  std::uint32_t id = 0;       ///< Shared by a call and its device work; 0 for ranges and marks.
  std::string name;
  std::string tag;  ///< What ActivityTrace::stop() was given; a number is in decimal.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::uint32_t thread = 0;  ///< The system's number; for device work, of the launching thread.
  std::uint32_t device = 0;  ///< Of device work, like `stream`, which is the vendor's number.
  std::uint32_t stream = 0;
  /// Of device work: the innermost laptime region that launched it, in Activity::records.
  std::optional<std::uint32_t> region;
  LaunchShape shape;        ///< Of a kernel.
  std::uint64_t bytes = 0;  ///< Of a copy or fill.
  RangeLoad load;           ///< Of a range.

  /// From start to end.
  double duration_ms() const noexcept { return 1e-6 * static_cast<double>(end_ns - start_ns); }
};

/// All records of one name in one section.
struct ActivitySummary {
  std::string name;
  std::uint64_t calls = 0;
  double share = 0;     ///< Of the trace, from 0 to 1, in which at least one of them ran.
  double total_ms = 0;  ///< A plain sum.
  double mean_ms = 0;
  double deviation_ms = 0;  ///< The sample's standard deviation; 0 for one call.
  double min_ms = 0;
  double max_ms = 0;
  RangeLoad load;  ///< Of ranges: their entry in Activity::range_loads.
};

/// What one trace saw. Plain data; nothing here throws but for lack of memory.
struct LAPTIME_EXPORT Activity {
  ActivityOptions options;
  std::vector<ActivityRecord> records;  ///< In order of their start.
  std::int64_t duration_ns = 0;         ///< Includes the wait for the device at the end.
  std::uint64_t passes = 0;             ///< How often a benchmark ran the work; otherwise 0.
  std::uint64_t dropped = 0;            ///< Records that found no room.
  std::uint64_t incomplete = 0;         ///< Records left out for having no times, or unreadable.
  std::uint64_t unattributed = 0;       ///< Device records whose launching call is not known.
  bool profiling_was_off = false;       ///< The executor's, at either end of the trace.
  std::string unavailable;              ///< Why calls and device work were not traced, if so.
  std::string nvtx_unavailable;  ///< Why the application's NVTX calls were not collected, if so.
  std::vector<std::string> warnings;
  /// Of all ranges of one name together. Time in which several of them overlap counts once.
  std::map<std::string, RangeLoad, std::less<>> range_loads;

  /// A row for each name, the largest total first.
  std::vector<ActivitySummary> summary(ActivitySection section) const;

  /// The time in which at least one record of the section ran; never more than the trace's.
  /// NaN for the host and the device if they were not traced, as are the next two.
  double busy_ms(ActivitySection section = ActivitySection::device) const;

  /// The sum of the kernels' durations.
  double total_ms() const noexcept;

  /// The mean duration of a kernel; 0 without any.
  double mean_ms() const noexcept;

  /// The name of the region that launched `record`; empty if none did.
  std::string_view region_of(const ActivityRecord& record) const noexcept;
};

/// Prints the report, at most 100 columns wide.
LAPTIME_EXPORT std::ostream& operator<<(std::ostream& out, const Activity& activity);

}  // namespace laptime
