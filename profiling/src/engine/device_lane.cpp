#include "engine/device_lane.hpp"

#include <algorithm>
#include <laptime/profiling/options.hpp>
#include <utility>

namespace laptime::detail {
namespace {

using Code = ClockStatus::Code;

// Up to here a float of milliseconds resolves 0.01 us, and drift stays within microseconds.
constexpr double longest_epoch_ms = 100;
// Enough to catch up with a backlog, few enough to keep any one call short.
constexpr int most_batches_at_once = 4;

std::int64_t to_ns(double milliseconds) { return std::llround(milliseconds * 1e6); }

}  // namespace

void SpanLosses::note(const ClockStatus& status) noexcept {
  if (status.code == Code::failed && failure.ok()) failure = status;
  if (status.code == Code::declined && refusal.ok()) refusal = status;
}

void SpanLosses::merge(const SpanLosses& other) noexcept {
  overflowed += other.overflowed;
  impossible += other.impossible;
  stream_was_shared |= other.stream_was_shared;
  note(other.failure);
  note(other.refusal);
}

DeviceLane::~DeviceLane() {
  if (open_calls_ > 0) --stream_->threads_in_regions;
  drop_pending();
  release(anchor_);
  std::array<DeviceClock::Event, 256> handles{};
  while (!pool_.empty()) {
    std::size_t count = 0;
    for (; count < handles.size() && !pool_.empty(); pool_.pop_back()) {
      handles[count++] = pool_.back().handle;
    }
    clock().destroy(handles.data(), count);
  }
}

void DeviceLane::enter() noexcept {
  if (open_calls_++ == 0 && stream_->threads_in_regions++ > 0 && !is_per_thread()) {
    losses_.stream_was_shared = true;
  }
}

void DeviceLane::leave() noexcept {
  if (--open_calls_ == 0) --stream_->threads_in_regions;
}

/// All allocation happens here, so that closing a region needs none.
ClockStatus DeviceLane::grow() {
  if (pool_.capacity() <= events_) pool_.reserve(2 * events_ + 4 * batch);
  if (2 * ring_.size() <= events_) {
    std::rotate(ring_.begin(), ring_.begin() + static_cast<std::ptrdiff_t>(head_), ring_.end());
    head_ = 0;
    ring_.resize(events_ + 2 * batch);
  }
  Event event;
  const ClockStatus status = clock().create(event.handle);
  if (status.ok()) {
    pool_.push_back(event);
    ++events_;
  }
  return status;
}

ClockStatus DeviceLane::begin(EventPair& events, bool favoured) {
  if (pairs_out_ >= limits::pending_spans_per_thread * (favoured ? 2 : 1)) {
    if (clock().capturing()) return {Code::capturing};
    ++losses_.overflowed;
    return {Code::pending};
  }
  while (pool_.size() < 2) {
    const ClockStatus status = clock().capturing() ? ClockStatus{Code::capturing} : grow();
    losses_.note(status);
    if (!status.ok()) return status;
  }
  events = {pool_[pool_.size() - 1], pool_[pool_.size() - 2]};
  pool_.resize(pool_.size() - 2);
  ++pairs_out_;
  const ClockStatus status = events.start.record(clock());
  losses_.note(status);
  if (!status.ok()) give_back(events);
  return status;
}

ClockStatus DeviceLane::end(EventPair& events) noexcept {
  const ClockStatus status = events.stop.record(clock());
  losses_.note(status);
  if (!status.ok()) give_back(events);
  return status;
}

bool DeviceLane::has_reached(const Event& event) const noexcept {
  return read_guarded(clock(), true, [&] { return clock().query(event.handle); }).ok();
}

void DeviceLane::enqueue(const EventPair& events, const SpanOwner& owner, bool needs_position,
                         std::uint64_t skipped_calls) noexcept {
  if (owner.sample) skipped_calls_at_mark_ = skipped_calls;
  at(size_++) = {events, owner, needs_position};
}

void DeviceLane::mark_end(std::uint64_t skipped_calls) noexcept {
  if (skipped_calls == skipped_calls_at_mark_ || stream_->is_forgotten) return;
  const SpanLosses before = losses_;  // No call lacks a span if this fails, so no warning.
  try {
    EventPair events;
    if (begin(events, true).ok() && end(events).ok()) {
      enqueue(events, {0, 0, 0, SpanOwner::Sample{}}, false, skipped_calls);
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the end stays unknown.
  }
  losses_ = before;
}

std::optional<StreamTime> DeviceLane::known_end(std::uint64_t skipped_calls) const noexcept {
  if (size_ > 0 || skipped_calls != skipped_calls_at_mark_) return std::nullopt;
  return newest_end_;
}

void DeviceLane::give_back(const EventPair& events) noexcept {
  release(events.start);
  release(events.stop);
  --pairs_out_;
}

void DeviceLane::release(Event event) noexcept {
  if (event.handle == nullptr) return;
  if (event.handle == pinned_) {
    released_while_pinned_ = event;
  } else {
    pool_.push_back(event);
  }
}

void DeviceLane::pop_front() noexcept {
  give_back(at(0).events);
  head_ = (head_ + 1) % ring_.size();
  --size_;
  if (disowned_ > 0) --disowned_;
}

/// May keep `stop` as the new anchor, and leave the old one in its place.
StreamTime DeviceLane::time_of(Event& stop, Ticks host_end) {
  double since_anchor_ms = 0;
  const bool linked = anchor_.handle != nullptr &&
                      clock().elapsed(anchor_.handle, stop.handle, since_anchor_ms).ok() &&
                      is_possible_span(since_anchor_ms);
  // Times can be compared only if they have one origin. A new chain of anchors is named after the
  // host's time, so that no other chain of this thread has the same.
  const StreamTime time =
      linked ? StreamTime{anchor_time_.origin, anchor_time_.ns + to_ns(since_anchor_ms)}
             : StreamTime{std::max(host_end, anchor_time_.origin + 1), 0};
  if (!linked || since_anchor_ms > longest_epoch_ms) {
    std::swap(anchor_, stop);
    anchor_time_ = time;
  }
  return time;
}

FinishedSpan::Position DeviceLane::position_of(const StreamTime& end) {
  const std::int64_t anchor_gap_ns =
      anchor_time_.ns_since(std::exchange(anchor_of_last_position_, anchor_time_)).value_or(-1);
  return {end.ns - anchor_time_.ns,
          anchor_gap_ns != 0 ? std::optional(anchor_gap_ns) : std::nullopt};
}

ClockStatus DeviceLane::read_front(SpanReceiver& receiver) {
  PendingSpan& span = at(0);
  std::optional<FinishedSpan> finished;
  if (disowned_ == 0) {
    double milliseconds = 0;
    const ClockStatus status =
        clock().elapsed(span.events.start.handle, span.events.stop.handle, milliseconds);
    if (status.code == Code::pending) return status;
    losses_.note(status);
    milliseconds = without_rounding_below_zero(milliseconds, stream_->resolution_ms);
    if (status.ok() && is_possible_span(milliseconds)) {
      finished = {span.owner, stream_.get(), to_ns(milliseconds), std::nullopt, {}};
    } else if (status.ok()) {
      ++losses_.impossible;
    }
  }
  span.events.start.in_flight = span.events.stop.in_flight = false;
  newest_end_ = {};
  if (finished && (span.needs_position || span.owner.sample)) {
    newest_end_ = finished->end = time_of(span.events.stop, span.owner.host_end);
    if (span.needs_position) finished->position = position_of(finished->end);
  }
  pop_front();
  if (finished && finished->owner.node != 0) receiver.receive(*finished);
  return {};
}

/// The stream runs in order, so one query answers for all the spans before.
ClockStatus DeviceLane::read_front(SpanReceiver& receiver, std::size_t count) noexcept {
  ClockStatus status = clock().query(at(count - 1).events.stop.handle);
  try {
    for (; status.ok() && count > 0; --count) status = read_front(receiver);
  } catch (const std::bad_alloc&) {
    return {Code::failed, "storing a span", "out of memory"};
  }
  return status;
}

template <class Reads>
ClockStatus DeviceLane::collect(bool recorded_here, Reads reads) noexcept {
  calls_since_collecting_ = 0;
  if (size_ == 0) return {};
  const ClockStatus status = read_guarded(clock(), recorded_here, reads);
  if (status.code == Code::failed) {
    // After a fault the events never complete.
    losses_.note(status);
    drop_pending();
  }
  return status;
}

void DeviceLane::collect_if_due(SpanReceiver& receiver) noexcept {
  if (++calls_since_collecting_ < batch || size_ < batch) return;
  collect(true, [&] {
    ClockStatus status;
    for (int done = 0; done < most_batches_at_once && status.ok() && size_ >= batch; ++done) {
      status = read_front(receiver, batch);
    }
    return status;
  });
}

ClockStatus DeviceLane::collect_all(SpanReceiver& receiver, bool recorded_here) noexcept {
  return last_read_ = collect(recorded_here, [&] {
           ClockStatus status;
           std::size_t count = size_;
           while (size_ > 0 && count > 0) {
             status = read_front(receiver, std::min(count, size_));
             if (status.code == Code::failed) break;
             if (!status.ok()) count /= 2;
           }
           return status;
         });
}

DeviceClock::Event DeviceLane::pin_newest() noexcept {
  return pinned_ = size_ == 0 ? nullptr : at(size_ - 1).events.stop.handle;
}

ClockStatus DeviceLane::wait_for(DeviceClock::Event pinned, bool recorded_here) const noexcept {
  return read_guarded(clock(), recorded_here, [&] { return clock().wait(pinned); });
}

void DeviceLane::unpin() noexcept {
  pinned_ = nullptr;
  release(std::exchange(released_while_pinned_, {}));
}

void DeviceLane::reset() noexcept {
  disowned_ = size_;
  skipped_calls_at_mark_ = 0;
  losses_ = {};
  release(std::exchange(anchor_, {}));
}

void DeviceLane::drop_pending() noexcept {
  while (size_ > 0) pop_front();
  newest_end_ = {};
}

}  // namespace laptime::detail
