#pragma once

#include <deque>
#include <laptime/profiling/activity.hpp>
#include <mutex>
#include <unordered_map>

#include "engine/lock.hpp"

namespace laptime {
class Profiler;
}

namespace laptime::detail {

/// Collects one trace within its memory limit. Records may come from any thread, in any order.
class LAPTIME_EXPORT ActivityLog {
 public:
  /// Nanoseconds on the clock of the records; 0 if it cannot be read.
  using Clock = std::int64_t (*)() noexcept;

  /// Keys from here up are free for a tracer's ranges.
  static constexpr std::uint64_t first_tracer_key = std::uint64_t{1} << 32;

  explicit ActivityLog(const ActivityOptions& options) : options_(options) {}
  ActivityLog(const ActivityLog&) = delete;
  ActivityLog& operator=(const ActivityLog&) = delete;
  ~ActivityLog();

  const ActivityOptions& options() const noexcept { return options_; }

  /// From begin() to end() the log receives laptime's regions and marks. Null is the host's clock.
  /// begin() forgets what came before it, losses included.
  void begin(Clock clock);
  void end() noexcept;
  std::int64_t now() const noexcept { return clock_(); }
  double elapsed_ms() const noexcept { return 1e-6 * static_cast<double>(now() - begin_.own_ns); }

  /// Keeps the record, or counts it as dropped or incomplete.
  void add(ActivityRecord record) noexcept;

  /// As add(), for a range whose end is to come. Says whether it was kept.
  bool open_range(std::uint64_t key, ActivityRecord range) noexcept;
  void close_range(std::uint64_t key, std::int64_t end_ns) noexcept;

  /// For an end that may arrive before its start.
  void close_range_later(std::uint64_t key, std::int64_t end_ns) noexcept;

  void count_lost(std::uint64_t dropped, std::uint64_t incomplete) noexcept;
  bool is_half_full() noexcept;

  /// Hands over the records. Call it once, after end(), when no more can come.
  Activity finish();

  /// Puts the device work of what finish() gave on the profiler's timeline.
  void add_to_timeline(const Activity& activity, Profiler& profiler) const;

 private:
  /// One instant on the records' clock and on the timeline's.
  struct Anchor {
    std::int64_t own_ns = 0;
    std::int64_t timeline_ns = 0;
  };

  Anchor read_anchor() const noexcept;
  bool take_room(std::size_t bytes) noexcept;
  ActivityRecord* keep(ActivityRecord&& record, std::size_t extra_bytes) noexcept;

  const ActivityOptions options_;
  Clock clock_ = nullptr;
  Anchor begin_;
  Anchor end_;
  Lock lock_;  ///< Guards the members below.
  std::deque<ActivityRecord> records_;
  std::unordered_map<std::uint64_t, ActivityRecord*> open_ranges_;
  std::deque<std::pair<std::uint64_t, std::int64_t>> late_ends_;
  std::size_t bytes_ = 0;
  std::uint64_t dropped_ = 0;
  std::uint64_t incomplete_ = 0;
};

}  // namespace laptime::detail
