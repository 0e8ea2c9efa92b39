#pragma once

#include <array>
#include <laptime/profiling/device_clock.hpp>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "support/virtual_time.hpp"

namespace laptime::test {

/// An in-order stream on virtual time, as the application and the test see it. Streams share
/// nothing but that time, so any number can run side by side.
class FakeStream {
 public:
  /// The calls of a DeviceClock that are counted and can be made to fail.
  enum class Call { create, record, query, wait, elapsed };

  /// The host's time in each call. By default all are free, which makes expected times exact.
  struct Costs {
    Nanoseconds launch = 0;
    Nanoseconds record = 0;
    Nanoseconds read = 0;  ///< A query or an elapsed time.
  };

  static constexpr const char* failure_reason = "the fake device failed";

  // Set these while no other thread uses the stream.
  Costs costs;
  double drift = 0;                     ///< With 1e-4 the device's clock runs 100 ppm fast.
  std::function<void()> while_waiting;  ///< Runs in each wait for an event, before time passes.

  /// Queues work and returns at once. Work that is launched in a capture never runs.
  void launch(Nanoseconds duration);
  /// Lets time pass until all queued work is done.
  void synchronize();
  void set_capturing(bool capturing);

  void fail_next(Call call);
  /// Every later call fails, as after a kernel has faulted.
  void fail_always();
  void falsify_next_elapsed(double milliseconds);

  std::size_t calls(Call call) const;
  std::size_t live_events() const;

 private:
  friend class FakeClock;

  struct Event {
    std::optional<Nanoseconds> completes_at;
    bool is_pending() const { return completes_at > virtual_time::now(); }
  };

  struct CallState {
    std::size_t count = 0;
    bool fails_next = false;
  };

  /// When work that is queued now would start.
  Nanoseconds next_start() const;

  mutable std::mutex mutex_;
  Nanoseconds busy_until_ = 0;
  bool capturing_ = false;
  bool has_faulted_ = false;
  std::optional<double> false_elapsed_;
  std::array<CallState, static_cast<std::size_t>(Call::elapsed) + 1> calls_{};
  std::unordered_map<DeviceClock::Event, std::unique_ptr<Event>> events_;
};

/// The profiler's view of a FakeStream. A breach of DeviceClock's contract aborts the test:
/// using a dead event or another stream's, reading outside a batch, or hiding a pending record.
class FakeClock final : public DeviceClock {
 public:
  explicit FakeClock(std::shared_ptr<FakeStream> stream) : stream_(std::move(stream)) {}

  ClockStatus create(Event& event) noexcept override;
  void destroy(const Event* events, std::size_t count) noexcept override;
  ClockStatus record(Event& event, bool in_flight) noexcept override;
  ClockStatus query(Event event) noexcept override;
  ClockStatus wait(Event event) noexcept override;
  ClockStatus elapsed(Event start, Event stop, double& milliseconds) noexcept override;
  ClockStatus read_batch(const std::function<void()>& reads, bool recorded_here) noexcept override;
  bool capturing() noexcept override;
  ClockStatus order_after(DeviceClock& other) noexcept override;

 private:
  /// Locks the stream, counts and charges the call, and runs `body` unless the call is to fail.
  template <class Body>
  ClockStatus run(FakeStream::Call call, Nanoseconds cost, Body body);
  FakeStream::Event& live(Event event);

  std::shared_ptr<FakeStream> stream_;
};

}  // namespace laptime::test
