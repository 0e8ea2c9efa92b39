#pragma once

#include <cstdint>
#include <laptime/profiling/export.hpp>

#include "engine/likely.hpp"

namespace laptime::detail {

using Ticks = std::uint64_t;

/// The cheapest monotonic clock: the CPU's own counter where it is trustworthy, else steady_clock.
namespace host_clock {

using NanosecondSource = std::uint64_t (*)();

/// Null while the CPU's counter is in use.
extern NanosecondSource substitute;

/// Chooses the clock. Must precede all other calls; takes 0.3 ms the first time.
void start();

/// Takes all host times from `source`. For simulations, before any profiler is enabled.
LAPTIME_EXPORT void use(NanosecondSource source);

inline Ticks read_counter() noexcept {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  Ticks ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return 0;
#endif
}

inline Ticks now() noexcept {
  return LAPTIME_LIKELY(substitute == nullptr) ? read_counter() : substitute();
}

/// Counters of two cores can differ by a few ticks, which must not wrap around.
inline Ticks between(Ticks begin, Ticks end) noexcept {
  return LAPTIME_LIKELY(end > begin) ? end - begin : 0;
}

/// Fixed by start(), so that all snapshots agree.
double nanoseconds_per_tick() noexcept;

std::int64_t to_unix_ns(Ticks ticks);

}  // namespace host_clock
}  // namespace laptime::detail
