#pragma once

// Opening and closing a region that is known, on the host, with nobody listening.

#include "engine/recorder.hpp"

namespace laptime::detail {

[[gnu::always_inline]] inline std::uint64_t Recorder::open_in_fast_path(
    std::string_view name, NameEnds ends, Work work, RegionKind kind,
    ThreadState& thread) noexcept {
  Node& parent = *stack_.top().scope;
  Node* node = CallTree::predicted_child(parent, name, ends);
  if (!LAPTIME_LIKELY(node != nullptr && stack_.has_room())) return 0;
  const auto fill = [&](Frame::Timing timing, Frame::Exit exit, TimelineLog::Slot slot) -> Frame& {
    parent.last_child = node;
    Frame& frame = stack_.next_in_room(*node, kind, thread);
    frame.work.bytes = work.bytes;
    frame.work.flops = work.flops;
    frame.slot = slot;
    frame.timing = timing;
    frame.exit = exit;
    return frame;
  };
  const auto push_timed = [&](TimelineLog::Slot slot) {
    Frame& frame = fill(Frame::Timing::host, Frame::Exit::time_on_host, slot);
    frame.begin = host_clock::now();
    if (LAPTIME_RARELY(node->is_outermost_on_main_thread)) {
      role_.main_thread_time->enter(frame.begin);
    }
    stack_.push();
    return frame.token;
  };
  if (LAPTIME_LIKELY(fast_path_ == FastPath::host)) return push_timed(TimelineLog::no_slot);
  if (node->skip > 0 && (!uses_own_lane_ || kind == RegionKind::uncapturable)) {
    --node->skip;
    node->prefetch_follower();
    const Frame& frame =
        fill(Frame::Timing::skipped, Frame::Exit::count_only, TimelineLog::no_slot);
    stack_.push();
    return frame.token;
  }
  if (fast_path_ == FastPath::host_with_timeline && timeline_.has_room()) {
    return push_timed(timeline_.open_in_room(*node));
  }
  return 0;
}

[[gnu::always_inline]] inline bool Recorder::close_in_fast_path(std::uint64_t token) noexcept {
  const Frame& frame = stack_.top();
  if (!LAPTIME_LIKELY(frame.token == token && frame.exit >= Frame::Exit::time_on_host)) {
    return false;
  }
  Node& node = *frame.node;
  if (!LAPTIME_LIKELY(frame.exit == Frame::Exit::time_on_host)) {
    stack_.pop();
    node.count_call(frame.work);
    ++usage_.skipped_calls;
    if (LAPTIME_RARELY(node.is_outermost_on_main_thread)) note_outermost_end(frame, true, 0);
    return true;
  }
  const Ticks end = host_clock::now();
  stack_.pop();
  node.count_call(frame.work);
  if (LAPTIME_RARELY(node.is_outermost_on_main_thread)) note_outermost_end(frame, false, end);
  if (LAPTIME_RARELY(frame.slot != TimelineLog::no_slot)) {
    timeline_.close(frame.slot, frame.begin, end);
  }
  tree_.add_host_time(node, frame.begin, end);
  return true;
}

[[gnu::always_inline]] inline std::uint64_t Recorder::open_quickly(std::string_view name,
                                                                   NameEnds ends, Work work,
                                                                   RegionKind kind,
                                                                   ThreadState& thread) noexcept {
  if (!LAPTIME_LIKELY(lock_.favours(thread))) return 0;
  const std::uint64_t token = LAPTIME_LIKELY(lock_.enter_fast_path())
                                  ? open_in_fast_path(name, ends, work, kind, thread)
                                  : 0;
  lock_.leave_fast_path();
  return token;
}

[[gnu::always_inline]] inline bool Recorder::close_quickly(std::uint64_t token,
                                                           const ThreadState& thread) noexcept {
  if (!LAPTIME_LIKELY(lock_.favours(thread))) return false;
  const bool closed = LAPTIME_LIKELY(lock_.enter_fast_path()) && close_in_fast_path(token);
  lock_.leave_fast_path();
  return closed;
}

}  // namespace laptime::detail
