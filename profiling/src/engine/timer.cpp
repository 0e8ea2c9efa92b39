#include "engine/timer.hpp"

#include <atomic>
#include <laptime/profiling/error.hpp>
#include <utility>

#include "engine/estimate.hpp"
#include "engine/forks.hpp"

namespace laptime::detail {
namespace {

using Code = ClockStatus::Code;

constexpr ClockStatus closed{Code::declined, "", "the executor has been closed"};
constexpr ClockStatus parents_device{Code::declined, "",
                                     "the device belongs to the process that forked this one"};
constexpr ClockStatus two_streams{
    Code::declined, "",
    "it was started and stopped on different threads, each with its own per-thread stream"};

/// Unlike a thread's id, it never passes to a later thread, whose per-thread stream is another.
std::uint64_t thread_serial() noexcept {
  static std::atomic<std::uint64_t> last{0};
  thread_local const std::uint64_t serial = ++last;
  return serial;
}

void throw_unless_ok(const ClockStatus& status) {
  switch (status.code) {
    case Code::ok:
      return;
    case Code::capturing:
      throw TimerNotReady(
          "the stream is or was being captured into a graph, where nothing runs: "
          "time the graph's launch instead");
    case Code::pending:
    case Code::declined:
      throw TimerNotReady(std::string("the timer has no span: ") + status.reason);
    case Code::failed:
      throw DeviceError(describe_failure(status));
  }
}

}  // namespace

struct Timer::OwnedEvent : Event {
  explicit OwnedEvent(DeviceClock& owner) noexcept : clock(owner) {}
  OwnedEvent(const OwnedEvent&) = delete;
  OwnedEvent& operator=(const OwnedEvent&) = delete;
  ~OwnedEvent() {
    if (handle != nullptr) clock.destroy(&handle, 1);
  }

  DeviceClock& clock;
};

ClockStatus Timer::make_exclusive(EventPointer& event) noexcept {
  if (!closed_.ok()) return closed_;
  try {
    if (event.use_count() != 1) event = std::make_shared<OwnedEvent>(*clock_);
  } catch (const std::bad_alloc&) {
    return {Code::failed, "allocating an event", "out of memory"};
  }
  return event->handle != nullptr ? ClockStatus{} : clock_->create_for_timer(event->handle);
}

ClockStatus Timer::record(EventPointer& event) noexcept {
  const ClockStatus status = make_exclusive(event);
  return status.ok() ? event->record(*clock_) : status;
}

void Timer::start() noexcept {
  const std::lock_guard lock(lock_);
  state_ = State::running;
  ++generation_;
  milliseconds_.reset();
  if (clock_ == nullptr) {
    started_at_ = std::chrono::steady_clock::now();
    return;
  }
  started_by_ = thread_serial();
  // The stop event is made now, so that making it does not fall inside the span.
  start_status_ = make_exclusive(stop_);
  if (start_status_.ok()) start_status_ = record(start_);
}

void Timer::stop() noexcept {
  const std::lock_guard lock(lock_);
  if (state_ == State::idle) return;
  state_ = State::stopped;
  ++generation_;
  if (clock_ == nullptr) {
    milliseconds_ =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - started_at_)
            .count();
    return;
  }
  milliseconds_.reset();
  if (!start_status_.ok()) return;
  const bool other_stream =
      closed_.ok() && clock_->stream_per_thread() && started_by_ != thread_serial();
  stop_status_ = other_stream ? two_streams : record(stop_);
}

std::optional<double> Timer::read(bool wait) {
  std::unique_lock lock(lock_);
  const std::uint64_t generation = generation_;
  const std::optional<double> milliseconds = read_span(lock, wait);
  if (milliseconds && std::exchange(counted_generation_, generation) != generation) {
    count(*milliseconds);
  }
  return milliseconds;
}

void Timer::count(double milliseconds) {
  if (read_spans_ == nullptr) {
    const Reshaping reshaping;
    read_spans_ = std::make_unique<ReadSpans>();
    read_spans_->histogram.keep_spare_rows(8);
  }
  read_spans_->durations.add(static_cast<std::uint64_t>(std::llround(1e6 * milliseconds)),
                             read_spans_->histogram);
}

void Timer::add_spans_to(ExecutorProfile& profile, const Patience& patience) {
  Tally::Clock clock;
  if (const Lock::Reading reading{lock_, patience}; !reading) {
    profile.warnings.emplace_back(
        "The timer stayed inside the device's driver: its spans are missing.");
  } else if (read_spans_ != nullptr) {
    clock.add(read_spans_->durations, 0, read_spans_->histogram);
  }
  if (clock.sums.count > 0) profile.timer = TimerSpans{times_of(clock, 1e-6), clock.sums.count};
}

void Timer::forget_spans() noexcept {
  const std::lock_guard lock(lock_);
  const Reshaping reshaping;
  read_spans_.reset();
}

std::optional<double> Timer::read_span(std::unique_lock<Lock>& lock, bool wait) {
  if (state_ == State::idle) {
    throw TimerNotReady("the timer has not been started since profiling was switched on");
  }
  throw_unless_ok(start_status_);
  if (state_ == State::running) throw TimerNotReady("the timer is still running: stop it first");
  if (milliseconds_) return milliseconds_;
  throw_unless_ok(stop_status_);
  throw_unless_ok(closed_);
  return read_events(lock, wait);
}

std::optional<double> Timer::read_events(std::unique_lock<Lock>& lock, bool wait) {
  const EventPointer start = start_;
  const EventPointer stop = stop_;
  const std::uint64_t generation = generation_;
  const bool recorded_here = started_by_ == thread_serial();
  double milliseconds = 0;
  lock.unlock();
  ClockStatus status = read_guarded(*clock_, recorded_here, [&] {
    const ClockStatus reached = wait ? clock_->wait(stop->handle) : clock_->query(stop->handle);
    return reached.ok() ? clock_->elapsed(start->handle, stop->handle, milliseconds) : reached;
  });
  lock.lock();
  if (status.code == Code::pending && !wait) return std::nullopt;
  milliseconds = without_rounding_below_zero(milliseconds, resolution_ms_);
  if (status.ok() && !is_possible_span(milliseconds)) {
    status = {Code::failed, "reading the timer", "the runtime returned an impossible span"};
  }
  if (generation == generation_) {
    if (status.ok()) milliseconds_ = milliseconds;
    if (status.code == Code::failed) stop_status_ = status;
  }
  throw_unless_ok(status);
  start->in_flight = stop->in_flight = false;
  return milliseconds;
}

void Timer::clear() noexcept {
  const std::lock_guard lock(lock_);
  state_ = State::idle;
  ++generation_;
}

void Timer::close(bool keep_span) noexcept {
  std::unique_lock lock(lock_);
  try {
    if (keep_span) read_span(lock, true);
  } catch (const std::exception&) {
    // The next read() says again what is wrong.
  }
  if (closed_.ok()) closed_ = closed;
  start_.reset();
  stop_.reset();
}

void Timer::restart_in_child() noexcept {
  new (&lock_) Lock;
  if (read_spans_ != nullptr) abandon(read_spans_);
  if (clock_ == nullptr) return;
  closed_ = parents_device;
  if (start_ != nullptr) abandon(start_);
  if (stop_ != nullptr) abandon(stop_);
}

}  // namespace laptime::detail
