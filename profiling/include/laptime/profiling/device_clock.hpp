#pragma once

#include <cstddef>
#include <functional>
#include <laptime/profiling/export.hpp>
#include <string_view>

namespace laptime {

/// The outcome of a DeviceClock call. Both strings must outlive the profiler, as literals do.
struct LAPTIME_EXPORT ClockStatus {
  enum class Code {
    ok,
    pending,    ///< The device has not reached the event yet.
    capturing,  ///< The stream is being captured into a graph; nothing was done.
    declined,   ///< The call would disturb the application; `reason` says how.
    failed      ///< `call` failed with `reason`.
  };

  Code code = Code::ok;
  const char* call = "";
  const char* reason = "";

  /// Whether the call did what was asked.
  bool ok() const noexcept { return code == Code::ok; }

  /// For a reason that is no literal, such as an exception's. The library keeps a copy of each of
  /// the first 1,024 different texts, cut to 1,024 bytes; later ones read "a further error".
  static ClockStatus with_message(Code code, const char* call, std::string_view reason) noexcept;
};

/// All that the profiler knows of a device: timestamps ("events") placed in one in-order stream.
/// Implement it to embed a Profiler in another runtime. Calls come from any thread, also at once.
class LAPTIME_EXPORT DeviceClock {
 public:
  using Event = void*;

  DeviceClock() = default;
  DeviceClock(const DeviceClock&) = delete;
  DeviceClock& operator=(const DeviceClock&) = delete;
  virtual ~DeviceClock() = default;

  /// Makes an event, or leaves `event` null.
  virtual ClockStatus create(Event& event) noexcept = 0;

  /// Frees events, pending or not, without waiting. The stream may be gone by then.
  virtual void destroy(const Event* events, std::size_t count) noexcept = 0;

  /// Queues `event` without waiting. With `in_flight`, its last record may still be pending;
  /// a runtime that cannot record such an event again replaces the handle.
  virtual ClockStatus record(Event& event, bool in_flight) noexcept = 0;

  /// Gives `ok` once the device has passed `event`, `pending` until then.
  virtual ClockStatus query(Event event) noexcept = 0;

  /// Blocks until the device has passed `event`.
  virtual ClockStatus wait(Event event) noexcept = 0;

  /// The time from one completed event to a later one.
  virtual ClockStatus elapsed(Event start, Event stop, double& milliseconds) noexcept = 0;

  /// Runs `reads`, or says why events cannot be read now. Every query, wait and elapsed call is
  /// made inside one, so a runtime can set up its guards once for a batch. `reads` never throws.
  /// `recorded_here` tells whether the calling thread recorded the events.
  virtual ClockStatus read_batch(const std::function<void()>& reads,
                                 [[maybe_unused]] bool recorded_here) noexcept {
    reads();
    return {};
  }

  /// Whether work queued now is stored in a graph instead of being run.
  virtual bool capturing() noexcept { return false; }

  /// Whether each host thread has a stream of its own.
  virtual bool stream_per_thread() const noexcept { return false; }

  /// From here on the stream may have been destroyed by its owner: do not touch it again.
  virtual void forget_stream() noexcept {}

  /// Makes work that is queued on this stream from now on wait for all that has been queued on the
  /// stream of `other`, without making the host wait. It must do so in a graph capture too.
  virtual ClockStatus order_after([[maybe_unused]] DeviceClock& other) noexcept {
    return {ClockStatus::Code::declined, "", "this clock cannot make its stream wait for another"};
  }

  /// As create(), for the timer. A program may read its results once it has the timer's span, so
  /// a runtime must not use a lighter kind of event here, as it may for regions.
  virtual ClockStatus create_for_timer(Event& event) noexcept { return create(event); }
};

}  // namespace laptime
