#include "support/fake_clock.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <utility>

namespace laptime::test {
namespace {

thread_local bool is_in_read_batch = false;

/// Aborts rather than throws, as a DeviceClock's calls are noexcept.
void require_of_profiler(bool holds, const char* breach) {
  if (holds) return;
  std::cerr << "FakeClock: the profiler " << breach << '\n';
  std::abort();
}

}  // namespace

Nanoseconds FakeStream::next_start() const { return std::max(virtual_time::now(), busy_until_); }

void FakeStream::launch(Nanoseconds duration) {
  const std::lock_guard lock(mutex_);
  virtual_time::advance(costs.launch);
  if (!capturing_) busy_until_ = next_start() + duration;
}

void FakeStream::synchronize() {
  const std::lock_guard lock(mutex_);
  virtual_time::advance_to(busy_until_);
}

void FakeStream::set_capturing(bool capturing) {
  const std::lock_guard lock(mutex_);
  capturing_ = capturing;
}

void FakeStream::fail_next(Call call) {
  const std::lock_guard lock(mutex_);
  calls_[static_cast<std::size_t>(call)].fails_next = true;
}

void FakeStream::fail_always() {
  const std::lock_guard lock(mutex_);
  has_faulted_ = true;
}

void FakeStream::falsify_next_elapsed(double milliseconds) {
  const std::lock_guard lock(mutex_);
  false_elapsed_ = milliseconds;
}

std::size_t FakeStream::calls(Call call) const {
  const std::lock_guard lock(mutex_);
  return calls_[static_cast<std::size_t>(call)].count;
}

std::size_t FakeStream::live_events() const {
  const std::lock_guard lock(mutex_);
  return events_.size();
}

template <class Body>
ClockStatus FakeClock::run(FakeStream::Call call, Nanoseconds cost, Body body) {
  const bool is_read = call != FakeStream::Call::create && call != FakeStream::Call::record;
  require_of_profiler(!is_read || is_in_read_batch, "read an event outside read_batch");
  const std::lock_guard lock(stream_->mutex_);
  FakeStream::CallState& state = stream_->calls_[static_cast<std::size_t>(call)];
  ++state.count;
  virtual_time::advance(cost);
  if (std::exchange(state.fails_next, false) || stream_->has_faulted_)
    return {ClockStatus::Code::failed, "a fake call", FakeStream::failure_reason};
  return {body()};
}

FakeStream::Event& FakeClock::live(Event event) {
  const auto found = stream_->events_.find(event);
  require_of_profiler(found != stream_->events_.end(), "used a dead event or another stream's");
  return *found->second;
}

ClockStatus FakeClock::create(Event& event) noexcept {
  return run(FakeStream::Call::create, 0, [&] {
    auto created = std::make_unique<FakeStream::Event>();
    event = created.get();
    stream_->events_.emplace(event, std::move(created));
    return ClockStatus::Code::ok;
  });
}

void FakeClock::destroy(const Event* events, std::size_t count) noexcept {
  const std::lock_guard lock(stream_->mutex_);
  for (std::size_t index = 0; index < count; ++index)
    require_of_profiler(stream_->events_.erase(events[index]) == 1, "destroyed an event twice");
}

ClockStatus FakeClock::record(Event& event, bool in_flight) noexcept {
  if (capturing()) return {ClockStatus::Code::capturing};
  return run(FakeStream::Call::record, stream_->costs.record, [&] {
    require_of_profiler(in_flight || !live(event).is_pending(), "took a pending event for idle");
    live(event).completes_at = stream_->next_start();
    return ClockStatus::Code::ok;
  });
}

ClockStatus FakeClock::query(Event event) noexcept {
  return run(FakeStream::Call::query, stream_->costs.read, [&] {
    return live(event).is_pending() ? ClockStatus::Code::pending : ClockStatus::Code::ok;
  });
}

ClockStatus FakeClock::wait(Event event) noexcept {
  if (stream_->while_waiting) stream_->while_waiting();
  return run(FakeStream::Call::wait, 0, [&] {
    virtual_time::advance_to(live(event).completes_at.value_or(0));
    return ClockStatus::Code::ok;
  });
}

ClockStatus FakeClock::elapsed(Event start, Event stop, double& milliseconds) noexcept {
  return run(FakeStream::Call::elapsed, stream_->costs.read, [&] {
    const FakeStream::Event& from = live(start);
    const FakeStream::Event& to = live(stop);
    require_of_profiler(from.completes_at && to.completes_at, "read an event it never recorded");
    if (from.is_pending() || to.is_pending()) return ClockStatus::Code::pending;
    const double span_ms = to_ms(to.completes_at.value_or(0) - from.completes_at.value_or(0));
    // The vendors give a float, so a long span has lost its last digits.
    milliseconds = std::exchange(stream_->false_elapsed_, std::nullopt)
                       .value_or(static_cast<float>(span_ms * (1 + stream_->drift)));
    return ClockStatus::Code::ok;
  });
}

ClockStatus FakeClock::read_batch(const std::function<void()>& reads,
                                  bool /*recorded_here*/) noexcept {
  if (capturing()) return {ClockStatus::Code::capturing};
  const bool was_in_batch = std::exchange(is_in_read_batch, true);
  reads();
  is_in_read_batch = was_in_batch;
  return {};
}

bool FakeClock::capturing() noexcept {
  const std::lock_guard lock(stream_->mutex_);
  return stream_->capturing_;
}

ClockStatus FakeClock::order_after(DeviceClock& other) noexcept {
  const auto* fake = dynamic_cast<const FakeClock*>(&other);
  if (fake == nullptr) return {ClockStatus::Code::declined, "", "the lane is no fake stream"};
  FakeStream& first = *fake->stream_;
  const std::scoped_lock lock(stream_->mutex_, first.mutex_);
  stream_->busy_until_ = std::max(stream_->busy_until_, first.busy_until_);
  return {};
}

}  // namespace laptime::test
