#pragma once

#include <laptime/profiling/profile.hpp>
#include <vector>

#include "engine/durations.hpp"
#include "engine/host_clock.hpp"

namespace laptime::detail {

/// Where one region stands in its history. Times are whole milliseconds since the run began.
struct HistoryCursor {
  std::uint64_t first_ms = 0;
  std::uint64_t current_ms = 0;  ///< A moment in the interval that calls now count in.
  // The region's sums when that interval began.
  std::uint64_t calls_before = 0;
  std::uint64_t timed_before = 0;
  Ticks total_before = 0;
  // Where each clock's intervals start in the store; 0 until it has any.
  std::uint32_t host_block = 0;
  std::uint32_t device_block = 0;
  std::uint8_t width_bits = 0;  ///< An interval lasts two to this power.
  bool has_begun = false;

  std::uint64_t index_of(std::uint64_t ms) const noexcept {
    return (ms >> width_bits) - (first_ms >> width_bits);
  }
};

/// The histories of one thread's regions. A call costs them one comparison: its region's sums grow
/// anyway, and what they have gained is noted only when a call ends in a later interval.
class HistoryStore {
 public:
  void set_origin(Ticks run_start) noexcept { origin_ = run_start; }

  /// Called for each new region, so that a few regions get their blocks without allocating.
  void keep_spare_blocks();

  /// Ends the current interval, for a call that ended at `now` and is not yet in `calls` or `host`.
  /// Gives the time at which the next interval ends. The thread has that many `regions`.
  Ticks advance(HistoryCursor& cursor, Ticks now, std::uint64_t calls, const DurationSums& host,
                std::size_t regions);

  /// Spans are read long after their calls, so they are put in their intervals one by one.
  void add_device_span(HistoryCursor& cursor, Ticks host_end, std::uint64_t duration_ns);

  History read(const HistoryCursor& cursor, std::uint64_t calls, const DurationSums& host) const;

  std::size_t size() const noexcept { return intervals_.size(); }
  void make_room(std::size_t size) { intervals_.resize(size); }
  void clear() noexcept { intervals_.clear(); }

 private:
  struct Interval {
    std::uint64_t calls = 0;
    double time = 0;  ///< Ticks on the host, nanoseconds on the device.

    void add(const Interval& more) noexcept {
      calls += more.calls;
      time += more.time;
    }
  };

  static Interval current(const HistoryCursor& cursor, std::uint64_t calls,
                          const DurationSums& host) noexcept;
  std::uint64_t ms_at(Ticks time) const noexcept;
  Interval& interval_at(std::uint32_t& block, std::uint64_t index);
  void double_width(HistoryCursor& cursor) noexcept;

  Ticks origin_ = 0;
  std::vector<Interval> intervals_;
};

}  // namespace laptime::detail
