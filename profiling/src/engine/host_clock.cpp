#include "engine/host_clock.hpp"

#include <chrono>
#include <cmath>
#include <limits>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "engine/forks.hpp"

namespace laptime::detail::host_clock {

NanosecondSource substitute = nullptr;

namespace {

// Paired readings are good to some 30 ns, so this window gives a scale within 0.02%.
constexpr std::uint64_t shortest_window_ns = 300'000;
// A longer one might hold a suspension, during which only one of the clocks runs.
constexpr std::uint64_t longest_window_ns = 2'000'000'000;

template <class Clock>
std::uint64_t nanoseconds() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(Clock::now().time_since_epoch()).count());
}

bool counter_is_invariant() {
#if defined(__x86_64__)
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  constexpr unsigned power_management_leaf = 0x80000007;
  constexpr unsigned invariant_tsc = 1U << 8;
  return __get_cpuid(power_management_leaf, &eax, &ebx, &ecx, &edx) != 0 &&
         (edx & invariant_tsc) != 0;
#elif defined(__aarch64__)
  return true;
#else
  return false;
#endif
}

struct Reading {
  Ticks ticks = 0;
  std::uint64_t ns = 0;
};

/// The tightest of a few attempts, in case one is interrupted.
template <class Clock>
Reading read_beside() {
  Reading best;
  Ticks tightest = std::numeric_limits<Ticks>::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Ticks before = now();
    const std::uint64_t ns = nanoseconds<Clock>();
    const Ticks width = between(before, now());
    if (width < tightest) {
      tightest = width;
      best = {before + width / 2, ns};
    }
  }
  return best;
}

double measure_scale() {
  if (substitute != nullptr) return 1;
  Reading begin = read_beside<std::chrono::steady_clock>();
  for (;;) {
    const Reading end = read_beside<std::chrono::steady_clock>();
    const std::uint64_t window = end.ns - begin.ns;
    if (window > longest_window_ns) {
      begin = end;
    } else if (window >= shortest_window_ns) {
      return static_cast<double>(window) / static_cast<double>(end.ticks - begin.ticks);
    }
  }
}

struct Calibration {
  Reading unix_time;
  double nanoseconds_per_tick;
};

MadeOnce<Calibration> calibration;

const Calibration& calibrated() {
  return calibration.get([] {
    if (substitute == nullptr && !counter_is_invariant()) {
      substitute = nanoseconds<std::chrono::steady_clock>;
    }
    return Calibration{read_beside<std::chrono::system_clock>(), measure_scale()};
  });
}

}  // namespace

void start() { calibrated(); }

void use(NanosecondSource source) { substitute = source; }

double nanoseconds_per_tick() noexcept { return calibrated().nanoseconds_per_tick; }

std::int64_t to_unix_ns(Ticks ticks) {
  const auto& [zero, scale] = calibrated();
  const auto since = static_cast<double>(static_cast<std::int64_t>(ticks - zero.ticks));
  return static_cast<std::int64_t>(zero.ns) + std::llround(since * scale);
}

}  // namespace laptime::detail::host_clock
