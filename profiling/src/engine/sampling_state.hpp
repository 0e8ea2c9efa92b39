#pragma once

#include <optional>

#include "engine/host_clock.hpp"

namespace laptime::detail {

/// A reading of the host's clock, with the thread's running totals at that moment.
struct HostMoment {
  Ticks at = 0;
  Ticks waited = 0;
  Ticks in_device_calls = 0;

  /// The time up to `later` in which the thread did not wait for a device.
  double busy_until(const HostMoment& later) const noexcept {
    return static_cast<double>(host_clock::between(at + (later.waited - waited), later.at));
  }
};

/// A point on a stream's clock. Only points with the same origin can be compared.
struct StreamTime {
  std::uint64_t origin = 0;  ///< 0 if the point is not known.
  std::int64_t ns = 0;

  std::optional<std::int64_t> ns_since(const StreamTime& earlier) const noexcept {
    if (origin == 0 || origin != earlier.origin) return std::nullopt;
    return ns - earlier.ns;
  }
};

/// Where a region stands in the overhead budget's sampling.
struct SamplingState {
  std::uint32_t skip_later = 0;  ///< Untimed calls from the next look at the clock to a timed one.
  float period = 1;              ///< One call in this many is timed, on average.
  float patience = 0;  ///< Two looks at the clock that are further apart end the skipping.
  Ticks looked_at = 0;
  HostMoment host_end;                ///< Of the last timed call.
  std::uint64_t calls_at_sample = 0;  ///< The count that included that call.

  /// Given the region's count of finished calls, how many were skipped since the last timed one.
  std::uint64_t skipped_of(std::uint64_t calls) const noexcept {
    return host_end.at == 0 ? 0 : calls - calls_at_sample;
  }
};

}  // namespace laptime::detail
