#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace laptime {

/// Single calls, kept under ProfilingOptions::timeline. All times are nanoseconds since the Unix
/// epoch on the host's clock. `name` indexes `names`; `thread` numbers host threads from 0.
struct Timeline {
  /// One call of a region. Each thread's spans are in the order in which they opened.
  struct Span {
    std::uint32_t name = 0;
    std::uint32_t thread = 0;
    std::int64_t host_begin_ns = 0;
    std::int64_t host_end_ns = 0;
    std::int64_t device_begin_ns = 0;  ///< Both device times are 0 without a device span.
    std::int64_t device_end_ns = 0;
    std::uint32_t lane =
        0;  ///< 0 for the executor's own stream, else 1 more than its index in `lanes`.

    /// Whether the call has a device span.
    bool on_device() const noexcept { return device_end_ns != 0; }
  };

  /// One call of laptime::mark().
  struct Mark {
    std::uint32_t name = 0;
    std::uint32_t thread = 0;
    std::int64_t time_ns = 0;
  };

  /// A kernel, copy or fill that an activity trace saw.
  struct DeviceWork {
    std::uint32_t name = 0;
    std::uint32_t stream = 0;
    std::int64_t begin_ns = 0;
    std::int64_t end_ns = 0;
  };

  std::vector<std::string> names;
  std::vector<Span> spans;
  std::vector<Mark> marks;
  std::vector<DeviceWork> activity;
  std::uint64_t dropped = 0;       ///< Entries past the limit.
  bool stream_per_thread = false;  ///< Each thread's device spans are on a stream of its own.
  std::vector<std::string> lanes{};

  /// Whether there is nothing to draw.
  bool empty() const noexcept { return spans.empty() && marks.empty() && activity.empty(); }
};

}  // namespace laptime
