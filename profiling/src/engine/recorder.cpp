#include "engine/recorder.hpp"

#include <utility>

namespace laptime::detail {
namespace {

using Timing = Frame::Timing;

// How far beyond the host's time between two records an idle stream's span may read.
constexpr float idle_slack = 0.5F;

}  // namespace

std::uint64_t Recorder::open(std::string_view name, Work work, RegionKind kind,
                             const Ticket& ticket) {
  const std::lock_guard lock(lock_);
  return open_locked(name, work, kind, ticket, 0, lanes_.own());
}

std::uint64_t Recorder::open_on_lane(const std::shared_ptr<DeviceStream>& stream,
                                     std::string_view name, Work work, RegionKind kind,
                                     const Ticket& ticket) {
  const std::lock_guard lock(lock_);
  DeviceLane* lane = nullptr;
  if (times_on_device_ && !stream->is_retired) {
    lane = lanes_.find(*stream);
    if (lane == nullptr) lane = &lanes_.add(stream, *this, usage_.skipped_calls);
  }
  return open_locked(name, work, kind, ticket, stream->lane, lane);
}

std::uint64_t Recorder::open_inside(std::string_view name, RegionKind kind, const Ticket& ticket) {
  const std::lock_guard lock(lock_);
  const Frame& outer = stack_.innermost();
  const LaneId lane_id = outer.node->lane;
  DeviceLane* lane = lane_id == 0 ? lanes_.own() : outer.its_lane();
  if (lane != nullptr && lane->stream()->is_retired) lane = nullptr;
  return open_locked(name, {}, kind, ticket, lane_id, lane);
}

std::uint64_t Recorder::open_locked(std::string_view name, Work work, RegionKind kind,
                                    const Ticket& ticket, LaneId lane_id, DeviceLane* lane) {
  Node* node = stack_.is_past_limit() ? nullptr : tree_.child(*stack_.top().scope, name, lane_id);
  if (node == nullptr) {
    stack_.top().node->bytes += work.bytes;
    stack_.top().node->flops += work.flops;
    return stack_.push_placeholder(Timing::past_limit, kind, ticket);
  }
  Frame& frame = stack_.next(*node, kind, ticket);
  frame.work = work;
  start(frame, lane);
  stack_.push();
  return frame.token;
}

std::uint64_t Recorder::open_unrecorded(RegionKind kind, const Ticket& ticket) {
  const std::lock_guard lock(lock_);
  return stack_.push_placeholder(Timing::unrecorded, kind, ticket);
}

bool Recorder::push_unrecorded() {
  const std::lock_guard lock(lock_);
  if (stack_.empty()) return false;
  stack_.push_placeholder(Timing::unrecorded, RegionKind::pushed, {});
  return true;
}

void Recorder::start(Frame& frame, DeviceLane* lane) noexcept {
  Node& node = *frame.node;
  frame.slot = TimelineLog::no_slot;
  frame.waited = 0;
  frame.lane = times_on_device_ ? lane : nullptr;
  if (frame.lane != nullptr) frame.lane->enter();
  if (!Sampler::skips(node)) {
    frame.timing = Timing::host;
    frame.slot = timeline_.open(node);
    if (frame.lane != nullptr) {
      start_on_device(frame);
    } else {
      frame.begin = host_clock::now();
    }
  } else if (is_in_capture(frame)) {
    frame.timing = Timing::captured;
    frame.begin = host_clock::now();
  } else {
    frame.timing = Timing::skipped;
    if (frame.exit == Frame::Exit::full && frame.lane == nullptr)
      frame.exit = Frame::Exit::count_only;
    return;
  }
  if (node.is_outermost_on_main_thread) role_.main_thread_time->enter(frame.begin);
}

/// A call that is timed learns of a capture when it records its event. A skipped one has to ask.
bool Recorder::is_in_capture(const Frame& frame) noexcept {
  if (frame.its_lane() == nullptr || frame.kind == RegionKind::uncapturable ||
      frame.lane->stream()->is_retired)
    return false;
  return sampler_.asks_for_capture(frame.lane->clock(), usage_);
}

void Recorder::start_on_device(Frame& frame) noexcept {
  const Ticks before = frame.begin = host_clock::now();
  frame.timing = Timing::host_without_events;
  try {
    tree_.expect_device_time(*frame.node);
    const ClockStatus status =
        frame.lane->begin(frame.events, frame.node->calls < Sampler::calls_always_timed);
    if (status.ok()) frame.timing = Timing::device;
    if (status.code == ClockStatus::Code::capturing) frame.timing = Timing::captured;
  } catch (const std::bad_alloc&) {
    frame.lane->losses().note({ClockStatus::Code::failed, "allocating an event", "out of memory"});
  }
  frame.begin = host_clock::now();
  frame.device_cost = host_clock::between(before, frame.begin);
  usage_.in_device_calls += frame.device_cost;
}

void Recorder::close(std::uint64_t token) noexcept {
  std::unique_lock lock(lock_);
  if (!stack_.is_open(token)) return stack_.note_stale_guard_gone();
  while (stack_.top().token > token) {
    const Frame& inner = stack_.top();
    const bool has_guard = inner.kind != RegionKind::pushed;
    if (has_guard) stack_.note_closed_before_guard();
    if (inner.recorded())
      (has_guard ? incidents_.cut_short : incidents_.missing_pops).note(*inner.node);
    close_top(lock);
  }
  if (stack_.top().token == token) close_top(lock);
}

bool Recorder::pop() noexcept {
  std::unique_lock lock(lock_);
  if (stack_.top().kind != RegionKind::pushed) return false;
  close_top(lock);
  return true;
}

/// Listeners run without the lock, since they may open regions themselves.
void Recorder::close_top(std::unique_lock<Lock>& lock) noexcept {
  Frame& frame = stack_.top();
  const bool tells_listeners = frame.exit == Frame::Exit::tell_listeners && on_own_thread();
  const Ticket ticket = frame.ticket;
  if (!frame.recorded() && frame.repeats > 0) {
    --frame.repeats;
  } else {
    finish(frame);
  }
  if (!tells_listeners) return;
  lock.unlock();
  ticket.on_close(ticket);
  lock.lock();
}

/// Pops the frame only after the vendor calls, so that a thread stopped in one shows where it is.
void Recorder::finish(Frame& frame) noexcept {
  if (!frame.recorded()) return stack_.pop();
  Node& node = *frame.node;
  const bool was_skipped = frame.timing == Timing::skipped;
  const Ticks end = was_skipped ? 0 : host_clock::now();
  const HostMoment ended = usage_.at(end);
  DeviceLane* const lane = frame.its_lane();
  if (frame.timed() && lane != nullptr) finish_on_device(frame, end);
  if (was_skipped && is_in_capture(frame)) frame.timing = Timing::captured;
  if (frame.its_lane() != nullptr) lane->leave();
  stack_.pop();
  if (node.is_outermost_on_main_thread) note_outermost_end(frame, was_skipped, end);

  if (frame.timing == Timing::captured) {
    ++node.captured_calls;
    timeline_.cancel(frame.slot);
    return;
  }
  node.count_call(frame.work);
  if (was_skipped) {
    ++usage_.skipped_calls;
    return;
  }
  tree_.add_host_time(node, frame.begin, end);
  timeline_.close(frame.slot, frame.begin, end);
  if (frame.its_lane() != nullptr) {
    // Also for a call without events, or a full queue would never drain.
    const Ticks before = host_clock::now();
    frame.lane->collect_if_due(*this);
    const Ticks spent = host_clock::between(before, host_clock::now());
    frame.device_cost += spent;
    usage_.in_device_calls += spent;
  }
  if (!sampler_.active()) return;
  ++usage_.sampled_calls;
  sampler_.plan_after(node, tree_.figures().device_of(node),
                      {frame.begin, ended, frame.waited,
                       frame.timing == Timing::host ? 0 : frame.device_cost, usage_.skipped_calls});
}

void Recorder::finish_on_device(Frame& frame, Ticks end) noexcept {
  if (frame.lane->stream()->is_retired) {
    frame.lane->losses().note(
        {ClockStatus::Code::declined, "", "their lane or executor went while they were open"});
    return leave_lane(frame);
  }
  // Another thread's record would go to its own per-thread stream.
  if (frame.lane->is_per_thread() && !on_own_thread()) return leave_lane(frame);
  if (frame.timing != Timing::device) {
    if (frame.lane->clock().capturing()) frame.timing = Timing::captured;
  } else if (const ClockStatus status = frame.lane->end(frame.events); status.ok()) {
    SpanOwner owner{frame.node->id, frame.slot, end, std::nullopt};
    if (sampler_.active()) owner.sample = describe_sample(frame, end);
    frame.lane->enqueue(frame.events, owner, frame.slot != TimelineLog::no_slot,
                        usage_.skipped_calls);
  } else if (status.code == ClockStatus::Code::capturing) {
    frame.timing = Timing::captured;
  }
  const Ticks spent = host_clock::between(end, host_clock::now());
  frame.device_cost += spent;
  usage_.in_device_calls += spent;
}

/// For a call whose stop event has just been recorded.
SpanOwner::Sample Recorder::describe_sample(const Frame& frame, Ticks end) const noexcept {
  const SamplingState& state = frame.node->sampling;
  SpanOwner::Sample sample{state.period - 1,
                           static_cast<float>(state.skipped_of(frame.node->calls))};
  if (sample.stands_for == 0 && sample.skipped_before == 0) return sample;
  const auto to_ns = [](Ticks from, Ticks to) {
    return static_cast<float>(host_clock::nanoseconds_per_tick() *
                              static_cast<double>(host_clock::between(from, to)));
  };
  const float record_ns = to_ns(end, host_clock::now());
  // A stream that keeps up with the host sits idle through our calls; one that lags does not.
  if (!frame.lane->has_reached(frame.events.start)) return sample;
  sample.own_cost_ns = to_ns(state.host_end.in_device_calls, usage_.in_device_calls);
  sample.record_cost_ns = record_ns;
  sample.idle_bound_ns = to_ns(frame.begin, end) + (1 + idle_slack) * record_ns;
  sample.kept_up = true;
  return sample;
}

/// Goes on with the host's time alone.
void Recorder::leave_lane(Frame& frame) noexcept {
  if (frame.timing == Timing::device) {
    frame.lane->give_back(frame.events);
    frame.timing = Timing::host_without_events;
  }
  if (frame.its_lane() != nullptr) frame.lane->leave();
  frame.lane = nullptr;
}

void Recorder::receive(const FinishedSpan& span) {
  const SpanOwner& owner = span.owner;
  Durations& durations = tree_.add_device_time(owner.node, owner.host_end,
                                               static_cast<std::uint64_t>(span.duration_ns));
  if (span.position) timeline_.add_device_span(span);
  if (!owner.sample) return;
  const SpanOwner::Sample& sample = *owner.sample;
  const auto duration = static_cast<double>(span.duration_ns);
  durations.samples.add(sample.stands_for, duration,
                        duration <= sample.idle_bound_ns ? sample.record_cost_ns : 0);
  if (const auto stride = span.end.ns_since(std::exchange(durations.last_end, span.end))) {
    durations.gaps.add({sample.skipped_before,
                        std::max(static_cast<double>(*stride) - duration, 0.0), duration,
                        sample.own_cost_ns, sample.kept_up});
  }
}

void Recorder::leave_device_untimed() noexcept {
  const std::lock_guard lock(lock_);
  if (stack_.top().recorded()) leave_lane(stack_.top());
}

void Recorder::note_stray_pop() noexcept {
  const std::lock_guard lock(lock_);
  incidents_.stray_pops.note(*stack_.top().node);
}

Recorder::Innermost Recorder::innermost() noexcept {
  const std::lock_guard lock(lock_);
  return {stack_.innermost().token, stack_.top().token};
}

std::vector<Recorder::OpenCall> Recorder::open_calls() {
  const std::lock_guard lock(lock_);
  std::vector<OpenCall> calls;
  for (const Frame& frame : stack_) {
    if (!frame.recorded()) continue;
    calls.push_back({frame.node->lane, frame.node->name,
                     frame.exit == Frame::Exit::tell_listeners ? frame.ticket : Ticket{}});
  }
  return calls;
}

/// Null if the innermost call is not recorded, or runs nothing because it is being captured.
Frame* Recorder::frame_for_work(bool warns) noexcept {
  if (stack_.empty() && warns) ++incidents_.homeless_work;
  Frame& top = stack_.top();
  return top.timing == Timing::unrecorded || top.timing == Timing::captured ? nullptr : &top;
}

void Recorder::add_work(Work work, bool warns) noexcept {
  const std::lock_guard lock(lock_);
  if (Frame* frame = frame_for_work(warns)) frame->node->add_work(work);
}

void Recorder::add_count(std::string_view counter, double amount, bool warns) noexcept {
  const std::lock_guard lock(lock_);
  if (Frame* frame = frame_for_work(warns)) tree_.add_count(*frame->node, counter, amount);
}

void Recorder::add_wait(Ticks waited) noexcept {
  const std::lock_guard lock(lock_);
  usage_.waited += waited;
  stack_.top().node->waited += waited;
  for (Frame& frame : stack_) {
    frame.waited += waited;
    if (frame.timing == Timing::skipped) frame.node->waited_in_skipped_calls += waited;
  }
}

void Recorder::add_activity(std::string_view name, Timeline::DeviceWork work) {
  const std::lock_guard lock(lock_);
  timeline_.add_activity(name, work);
}

bool Recorder::add_mark(std::string_view name) {
  const std::lock_guard lock(lock_);
  timeline_.add_mark(name);
  return timeline_.is_on();
}

}  // namespace laptime::detail
