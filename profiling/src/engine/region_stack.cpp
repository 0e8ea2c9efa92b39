#include "engine/region_stack.hpp"

#include <algorithm>

#include "engine/lock.hpp"

namespace laptime::detail {

RegionStack::RegionStack(Node& root) : frames_(32) {
  top_ = frames_.data();
  last_ = &frames_.back();
  disown(root);
}

Frame& RegionStack::next(Node& node, RegionKind kind, const Ticket& ticket) {
  if (!has_room()) {
    const Reshaping reshaping;
    const std::size_t used = frames_.size();
    frames_.resize(2 * used);
    top_ = &frames_[used - 1];
    last_ = &frames_.back();
  }
  Frame& frame = next_in_room(node, kind, thread_state);
  frame.ticket = ticket;
  frame.exit = ticket.on_close != nullptr ? Frame::Exit::tell_listeners : Frame::Exit::full;
  frame.lane = nullptr;
  return frame;
}

std::uint64_t RegionStack::push_placeholder(Frame::Timing timing, RegionKind kind,
                                            const Ticket& ticket) {
  // Pushes that are never popped must not grow the stack without end.
  if (kind == RegionKind::pushed && top_->kind == kind && top_->timing == timing &&
      top_->ticket == ticket) {
    ++top_->repeats;
    return top_->token;
  }
  Frame& frame = next(*top_->node, kind, ticket);
  frame.scope = timing == Frame::Timing::past_limit ? &past_limit_ : top_->scope;
  frame.timing = timing;
  frame.repeats = 0;
  push();
  return frame.token;
}

bool RegionStack::is_open(std::uint64_t token) const noexcept {
  const Frame* frame = top_;
  while (frame->token > token) --frame;
  return frame->token == token;
}

const Frame& RegionStack::innermost() const noexcept {
  const Frame* frame = top_;
  while (frame != frames_.data() && frame->timing == Frame::Timing::unrecorded) --frame;
  return *frame;
}

bool RegionStack::has_guards() const noexcept {
  const Frame* const end = top_ + 1;
  return stale_guards_ > 0 || std::any_of(frames_.data() + 1, end, [](const Frame& frame) {
           return frame.kind != RegionKind::pushed;
         });
}

void RegionStack::disown(Node& root) noexcept {
  for (Frame* frame = frames_.data(); frame <= top_; ++frame) {
    if (frame->recorded()) frame->repeats = 0;
    if (frame->exit != Frame::Exit::tell_listeners) {
      frame->exit = Frame::Exit::full;
      frame->ticket = {};
    }
    frame->scope = frame->node = &root;
    frame->timing = Frame::Timing::unrecorded;
    frame->lane = nullptr;
  }
}

}  // namespace laptime::detail
