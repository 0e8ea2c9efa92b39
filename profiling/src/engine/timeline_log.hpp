#pragma once

#include <atomic>
#include <laptime/profiling/options.hpp>
#include <laptime/profiling/timeline.hpp>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/call_tree.hpp"
#include "engine/device_lane.hpp"

namespace laptime::detail {

/// The timeline entries left to one profiler. Threads take them in blocks, so that they
/// seldom write to the same memory.
class TimelineQuota {
 public:
  void configure(const ProfilingOptions& options) noexcept {
    limit_ = options.timeline_limit;
    keeps_newest_ = options.timeline_keeps_newest;
  }
  bool keeps_newest() const noexcept { return keeps_newest_; }
  void refill() noexcept { taken_ = 0; }
  std::size_t limit() const noexcept { return limit_; }

  /// Up to `wanted` entries; 0 once the limit is reached.
  std::size_t take(std::size_t wanted) noexcept;

 private:
  std::atomic<std::size_t> limit_{0};
  std::atomic<std::size_t> taken_{0};
  std::atomic<bool> keeps_newest_{false};
};

/// The single spans and marks of one thread.
class TimelineLog {
 public:
  /// Numbers the spans since the log was cleared. Calls with one that is not in the log do nothing.
  using Slot = std::uint64_t;
  static constexpr Slot no_slot = ~Slot{0};

  struct HostSpan {
    NodeId node;
    Ticks begin;
    Ticks end;
  };
  static constexpr Ticks no_end = ~Ticks{0};

  /// An end is measured from its lane's anchor event. One anchor's time is an epoch.
  struct DeviceSpan {
    std::uint32_t span;  ///< Its index among the host's.
    std::uint32_t epoch;
    std::int64_t end_ns;
    std::int64_t duration_ns;
  };

  /// The spans of one stream, in the order of their ends.
  struct Track {
    std::vector<DeviceSpan> spans;
    std::vector<std::int64_t> epoch_gaps_ns;  ///< From the epoch before; negative if not known.
  };

  explicit TimelineLog(std::shared_ptr<TimelineQuota> quota) : quota_(std::move(quota)) {}

  void switch_on(bool on) noexcept { is_on_ = on; }
  bool is_on() const noexcept { return is_on_; }

  /// A slot is taken when a call opens, so that at the limit it is the children that are dropped.
  Slot open(const Node& node) noexcept {
    return is_on_ && (has_room() || make_room()) ? open_in_room(node) : no_slot;
  }

  /// Whether open_in_room() may be called, which allocates nothing.
  bool has_room() const noexcept { return granted_ > 0; }

  Slot open_in_room(const Node& node) noexcept {
    --granted_;
    spans_[span_count_].node = node.id;
    spans_[span_count_].end = no_end;
    std::atomic_signal_fence(std::memory_order_release);
    return first_slot_ + span_count_++;
  }

  void close(Slot slot, Ticks begin, Ticks end) noexcept {
    if (LAPTIME_RARELY(!holds(slot))) return;
    spans_[slot - first_slot_].begin = begin;
    spans_[slot - first_slot_].end = end;
  }
  void cancel(Slot slot) noexcept { close(slot, 0, no_end); }

  void add_mark(std::string_view name);
  void add_activity(std::string_view name, Timeline::DeviceWork work);

  void add_device_span(const FinishedSpan& span);

  /// Appends everything to `timeline`, as thread number `thread`. This is slow, so it is done on
  /// copies of the log and the tree, without the recorder's lock.
  void copy_to(Timeline& timeline, std::uint32_t thread, const CallTree::Figures& tree) const;

  void clear() noexcept;

 private:
  struct Mark {
    std::uint32_t name;
    Ticks time;
  };

  bool holds(Slot slot) const noexcept { return slot - first_slot_ < span_count_; }
  bool take_entry() noexcept {
    if (!is_on_ || (!has_room() && !make_room())) return false;
    --granted_;
    return true;
  }
  bool make_room() noexcept;
  void drop_oldest(std::size_t kept);
  std::uint32_t number_of(std::string_view name);

  std::size_t granted_ = 0;
  std::size_t span_count_ = 0;
  Slot first_slot_ = 0;
  bool is_on_ = false;
  bool is_out_of_memory_ = false;
  std::vector<HostSpan> spans_;  ///< Those in use, then room for all that are granted.
  /// A later stream at the same address carries on in the track, with an epoch of unknown gap.
  std::unordered_map<const DeviceStream*, Track> tracks_;
  std::vector<Mark> marks_;
  std::unordered_map<std::string, std::uint32_t> names_;  ///< Of marks and activity.
  std::vector<Timeline::DeviceWork> activity_;
  std::uint64_t dropped_ = 0;
  std::shared_ptr<TimelineQuota> quota_;
};

/// Drops the entries that began first, until `limit` are left.
void keep_newest(Timeline& timeline, std::size_t limit);

}  // namespace laptime::detail
