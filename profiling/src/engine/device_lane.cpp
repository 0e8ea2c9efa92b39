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

void DeviceLane::enqueue(const EventPair& events, const SpanOwner& owner,
                         bool needs_position) noexcept {
  at(size_++) = {events, owner, needs_position};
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

FinishedSpan::Position DeviceLane::position_of(Event& stop) {
  double since_anchor_ms = 0;
  const bool linked = anchor_.handle != nullptr &&
                      clock().elapsed(anchor_.handle, stop.handle, since_anchor_ms).ok() &&
                      is_possible_span(since_anchor_ms);
  if (linked && since_anchor_ms <= longest_epoch_ms) return {to_ns(since_anchor_ms), std::nullopt};
  std::swap(anchor_, stop);
  return {0, linked ? to_ns(since_anchor_ms) : -1};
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
      finished = {span.owner, stream_.get(), to_ns(milliseconds), std::nullopt};
    } else if (status.ok()) {
      ++losses_.impossible;
    }
  }
  span.events.start.in_flight = span.events.stop.in_flight = false;
  if (finished && span.needs_position) finished->position = position_of(span.events.stop);
  pop_front();
  if (finished) receiver.receive(*finished);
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
  losses_ = {};
  release(std::exchange(anchor_, {}));
}

void DeviceLane::drop_pending() noexcept {
  while (size_ > 0) pop_front();
}

}  // namespace laptime::detail
