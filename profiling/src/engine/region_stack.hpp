#pragma once

#include <atomic>
#include <vector>

#include "engine/call_tree.hpp"
#include "engine/device_lane.hpp"
#include "engine/ticket.hpp"
#include "engine/timeline_log.hpp"

namespace laptime::detail {

/// `uncapturable` is a scoped region that waits for the device, and so is never part of a graph.
enum class RegionKind : std::uint8_t { scoped, uncapturable, pushed };

/// One open call.
struct Frame {
  enum class Timing : std::uint8_t {
    host,
    device,  ///< The frame holds a pair of events.
    host_without_events,
    captured,
    skipped,
    unrecorded,  ///< Opened while profiling was off, or only for listeners.
    past_limit
  };

  /// What closing it takes. The fast path can do the last two.
  enum class Exit : std::uint8_t { full, tell_listeners, time_on_host, count_only };

  Node* scope;  ///< Where children go.
  Node* node;   ///< Where time and work go.
  std::uint64_t token;
  Ticks begin;
  Work work;
  TimelineLog::Slot slot;
  Timing timing;
  RegionKind kind;
  Exit exit;
  // The fast path sets none of the members below, and does not need them to close.
  DeviceLane* lane;       ///< Read it through its_lane().
  std::uint64_t repeats;  ///< Further identical pushes, unless the frame is recorded.
  Ticket ticket;
  EventPair events;
  Ticks device_cost;
  Ticks waited;  ///< Kept for sampled calls alone.

  bool recorded() const noexcept { return timing < Timing::unrecorded; }
  bool timed() const noexcept { return timing <= Timing::host_without_events; }
  /// Null unless the call is meant to be timed on the device.
  DeviceLane* its_lane() const noexcept { return exit < Exit::time_on_host ? lane : nullptr; }
};

/// The open calls of one thread on one profiler. Under them lies a frame for the tree's root.
class RegionStack {
 public:
  explicit RegionStack(Node& root);

  Frame& top() const noexcept { return *top_; }
  bool empty() const noexcept { return top_ == frames_.data(); }
  bool has_room() const noexcept { return top_ != last_; }

  /// The open calls, outermost first.
  Frame* begin() noexcept { return frames_.data() + 1; }
  Frame* end() noexcept { return top_ + 1; }

  /// The frame that push() will put on top, for the caller to fill in the rest.
  Frame& next_in_room(Node& node, RegionKind kind, ThreadState& thread) noexcept {
    Frame& frame = top_[1];
    frame.scope = frame.node = &node;
    frame.token = ++thread.last_token;
    frame.kind = kind;
    return frame;
  }
  Frame& next(Node& node, RegionKind kind, const Ticket& ticket);

  void push() noexcept {
    // A signal may stop the thread here for good, and whoever then reads must find a whole frame.
    std::atomic_signal_fence(std::memory_order_release);
    ++top_;
  }
  void pop() noexcept { --top_; }

  /// Holds the place of a call that is not recorded, so that pushes and pops stay paired.
  /// Gives its token.
  std::uint64_t push_placeholder(Frame::Timing timing, RegionKind kind, const Ticket& ticket);

  bool is_open(std::uint64_t token) const noexcept;
  bool is_past_limit() const noexcept { return top_->scope == &past_limit_; }

  /// The innermost call that was opened while profiling was on, or else the root's frame.
  const Frame& innermost() const noexcept;

  /// Counts the guards that still live although their regions have been closed.
  void note_closed_before_guard() noexcept { ++stale_guards_; }
  void note_stale_guard_gone() noexcept { --stale_guards_; }
  bool has_guards() const noexcept;

  /// Turns all open calls into placeholders under `root`.
  void disown(Node& root) noexcept;

 private:
  Frame* top_ = nullptr;
  Frame* last_ = nullptr;
  std::vector<Frame> frames_;
  std::uint64_t stale_guards_ = 0;
  Node past_limit_;  ///< The scope of frames past a limit; it never has children.
};

}  // namespace laptime::detail
