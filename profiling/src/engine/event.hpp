#pragma once

#include <cmath>
#include <laptime/profiling/device_clock.hpp>
#include <string>

namespace laptime::detail {

/// A handle, and whether its last record has yet to be seen complete. Its holder destroys it.
struct Event {
  DeviceClock::Event handle = nullptr;
  bool in_flight = false;

  ClockStatus record(DeviceClock& clock) noexcept {
    const ClockStatus status = clock.record(handle, in_flight);
    if (status.ok()) in_flight = true;
    return status;
  }
};

struct EventPair {
  Event start;
  Event stop;
};

/// A span that is shorter than the clock's resolution can read slightly negative.
inline double without_rounding_below_zero(double milliseconds, double resolution_ms) noexcept {
  return milliseconds < 0 && -milliseconds <= 1.001 * resolution_ms ? 0 : milliseconds;
}

/// Runtimes have been seen to return a negative span with no error.
inline bool is_possible_span(double milliseconds) noexcept {
  constexpr double ten_years_ms = 3.2e11;
  return milliseconds >= 0 && milliseconds < ten_years_ms;
}

inline std::string describe_failure(const ClockStatus& status) {
  return std::string(status.call) + " failed: " + status.reason;
}

/// Runs `reads`, which gives a ClockStatus, inside the clock's guards.
template <class Reads>
ClockStatus read_guarded(DeviceClock& clock, bool recorded_here, Reads reads) noexcept {
  ClockStatus status;
  // Two references fit std::function's own buffer, so nothing is allocated.
  const ClockStatus access =
      clock.read_batch([&status, &reads] { status = reads(); }, recorded_here);
  return access.ok() ? status : access;
}

}  // namespace laptime::detail
