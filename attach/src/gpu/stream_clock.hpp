#pragma once

#include <atomic>
#include <utility>
#include <vector>

#include "gpu/program_runtime.hpp"

namespace laptime::attach::gpu {

/// Events on one of the program's streams. It ignores forget_stream(), since laptime sees each
/// stream's end and so can still read the last events at exit. Its wait() only asks, because a
/// stream may be blocked for good: waiting is left to gpu/reading.hpp.
class StreamClock final : public DeviceClock {
 public:
  explicit StreamClock(const Place& place) noexcept : place_(place), runtime_(*place.runtime) {}

  /// Nothing is recorded from here on, but CUDA's events can still be read.
  void note_stream_gone() noexcept { is_stream_gone_ = true; }
  /// The runtime is not called again, not even to destroy the events.
  void note_events_gone() noexcept { are_events_gone_ = true; }
  /// The same for every clock, now and later. It is safe in a signal handler.
  static void note_all_events_gone() noexcept;

  /// While it lives, its thread reads only `clocks`, and other threads record nothing on them. They
  /// could otherwise keep a stream busy for ever.
  class Draining {
   public:
    explicit Draining(const std::vector<StreamClock*>& clocks) noexcept;
    Draining(const Draining&) = delete;
    Draining& operator=(const Draining&) = delete;
    ~Draining();

    /// Whether the thread has met an unfinished event since it last asked.
    bool take_is_behind() noexcept { return std::exchange(is_behind_, false); }
    /// It grows with each call that is read.
    std::uint64_t progress() const noexcept;

   private:
    friend StreamClock;
    bool includes(const StreamClock& clock) const noexcept;

    const std::vector<StreamClock*>& clocks_;
    bool is_behind_ = false;
  };

  /// Whether laptime has given up waiting, and no stream's event has been recorded or read since.
  static inline std::atomic<bool> is_stalled{false};
  /// Set while this thread reads events although nothing is ending.
  static inline thread_local bool is_reading_early = false;

  ClockStatus create(Event& event) noexcept override;
  void destroy(const Event* events, std::size_t count) noexcept override;
  ClockStatus record(Event& event, bool in_flight) noexcept override;
  ClockStatus query(Event event) noexcept override;
  ClockStatus wait(Event event) noexcept override;
  ClockStatus elapsed(Event start, Event stop, double& milliseconds) noexcept override;
  ClockStatus read_batch(const std::function<void()>& reads, bool recorded_here) noexcept override;
  bool capturing() noexcept override;
  bool stream_per_thread() const noexcept override { return place_.is_per_thread(); }

 private:
  template <class Calls>
  ClockStatus visit(Calls calls) const noexcept;
  template <class Calls>
  ClockStatus despite_captures(Calls calls) const noexcept;
  ClockStatus check_stream() const noexcept;
  ClockStatus replace(Event& event) const noexcept;
  bool is_hip() const noexcept { return runtime_.vendor == Vendor::hip; }

  const Place place_;
  const ProgramRuntime& runtime_;
  std::atomic<bool> is_stream_gone_{false};
  std::atomic<bool> are_events_gone_{false};
  std::atomic<int> drainings_{0};
  std::atomic<std::uint64_t> spans_read_{0};
};

}  // namespace laptime::attach::gpu
