#pragma once

#include <chrono>
#include <laptime/profiling/profile.hpp>
#include <memory>
#include <mutex>
#include <optional>

#include "engine/durations.hpp"
#include "engine/event.hpp"
#include "engine/lock.hpp"

namespace laptime::detail {

/// One start/stop span: between two events, or on the host's clock where there is no device.
class Timer {
 public:
  explicit Timer(DeviceClock* clock) noexcept : clock_(clock) {}

  void set_resolution(double ms) noexcept { resolution_ms_ = ms; }

  void start() noexcept;
  void stop() noexcept;

  /// Empty only without `wait`. Throws TimerNotReady or DeviceError.
  std::optional<double> read(bool wait);

  void clear() noexcept;

  /// Puts in `profile` the spans that read() has given, each once.
  void add_spans_to(ExecutorProfile& profile, const Patience& patience);
  void forget_spans() noexcept;

  /// Frees the events for good. With `keep_span`, a finished span is read first.
  void close(bool keep_span) noexcept;

  /// Forgets the parent's spans, and never again touches its device.
  void restart_in_child() noexcept;

 private:
  enum class State { idle, running, stopped };

  /// Shared with a thread that waits for it, so that start() and stop() never queue behind one.
  struct OwnedEvent;
  using EventPointer = std::shared_ptr<OwnedEvent>;

  ClockStatus make_exclusive(EventPointer& event) noexcept;
  ClockStatus record(EventPointer& event) noexcept;
  std::optional<double> read_span(std::unique_lock<Lock>& lock, bool wait);
  std::optional<double> read_events(std::unique_lock<Lock>& lock, bool wait);
  void count(double milliseconds);

  DeviceClock* const clock_;
  std::atomic<double> resolution_ms_{0};
  Lock lock_;
  State state_ = State::idle;
  ClockStatus closed_;            ///< Why no more events are recorded; ok while they are.
  std::uint64_t generation_ = 0;  ///< Changes whenever the span does.
  std::optional<double> milliseconds_;
  std::chrono::steady_clock::time_point started_at_;
  std::uint64_t started_by_ = 0;
  EventPointer start_;
  EventPointer stop_;
  ClockStatus start_status_;
  ClockStatus stop_status_;

  struct ReadSpans {
    Durations durations;  ///< In nanoseconds.
    HistogramStore histogram;
  };
  std::unique_ptr<ReadSpans> read_spans_;
  std::uint64_t counted_generation_ = 0;
};

}  // namespace laptime::detail
