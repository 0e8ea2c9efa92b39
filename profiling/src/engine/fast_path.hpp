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
  const auto fill = [&](Frame::Timing timing, Frame::Exit exit, TimelineLog::Slot slot)
                        LAPTIME_INLINE {
                          parent.last_child = node;
                          Frame& frame = stack_.next_in_room(*node, kind, thread);
                          frame.work.bytes = work.bytes;
                          frame.work.flops = work.flops;
                          frame.slot = slot;
                          frame.timing = timing;
                          frame.exit = exit;
                          return &frame;
                        };
  const auto push_timed = [&](TimelineLog::Slot slot) LAPTIME_INLINE {
    Frame& frame = *fill(Frame::Timing::host, Frame::Exit::time_on_host, slot);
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
        *fill(Frame::Timing::skipped, Frame::Exit::count_only, TimelineLog::no_slot);
    stack_.push();
    return frame.token;
  }
  if (fast_path_ == FastPath::host_with_timeline && timeline_.has_room()) {
    return push_timed(timeline_.open_in_room(*node));
  }
  return 0;
}

[[gnu::always_inline]] inline bool Recorder::close_in_fast_path() noexcept {
  const Frame& frame = stack_.top();
  if (!LAPTIME_LIKELY(frame.exit >= Frame::Exit::time_on_host)) {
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

/// Runs `body` under the lock if that takes only plain stores, and else gives 0 or false.
template <class Body>
[[gnu::always_inline]] inline auto Recorder::in_fast_path(const ThreadState& thread,
                                                          Body body) noexcept {
  decltype(body()) result{};
  if (!LAPTIME_LIKELY(lock_.favours(thread))) return result;
  if (LAPTIME_LIKELY(lock_.enter_fast_path())) result = body();
  lock_.leave_fast_path();
  return result;
}

[[gnu::always_inline]] inline std::uint64_t Recorder::open_quickly(std::string_view name,
                                                                   NameEnds ends, Work work,
                                                                   RegionKind kind,
                                                                   ThreadState& thread) noexcept {
  return in_fast_path(
      thread, [&]() LAPTIME_INLINE { return open_in_fast_path(name, ends, work, kind, thread); });
}

[[gnu::always_inline]] inline std::uint64_t Recorder::open_inside_quickly(
    std::string_view name, NameEnds ends, RegionKind kind, bool may_be_outermost,
    ThreadState& thread) noexcept {
  return in_fast_path(thread, [&]() LAPTIME_INLINE {
    const Frame& top = stack_.top();
    const bool belongs_here = top.recorded()
                                  ? top.token >= thread.innermost_from && top.node->lane == 0
                                  : may_be_outermost && thread.innermost_from == 0;
    return LAPTIME_LIKELY(belongs_here) ? open_in_fast_path(name, ends, {}, kind, thread) : 0;
  });
}

[[gnu::always_inline]] inline bool Recorder::close_quickly(std::uint64_t token,
                                                           const ThreadState& thread) noexcept {
  return in_fast_path(thread, [&]() LAPTIME_INLINE {
    return LAPTIME_LIKELY(stack_.top().token == token) && close_in_fast_path();
  });
}

[[gnu::always_inline]] inline bool Recorder::pop_quickly(std::uint64_t from,
                                                         const ThreadState& thread) noexcept {
  return in_fast_path(thread, [&]() LAPTIME_INLINE {
    const Frame& top = stack_.top();
    return LAPTIME_LIKELY(top.kind == RegionKind::pushed && top.token >= from) &&
           close_in_fast_path();
  });
}

[[gnu::always_inline]] inline bool Recorder::add_work_quickly(Work work, std::uint64_t from,
                                                              const ThreadState& thread) noexcept {
  return in_fast_path(thread, [&]() LAPTIME_INLINE {
    Frame& top = stack_.top();
    if (!top.recorded() || top.timing == Frame::Timing::captured || top.token < from) return false;
    top.node->add_work(work);
    return true;
  });
}

}  // namespace laptime::detail
