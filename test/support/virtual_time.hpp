#pragma once

#include <cmath>
#include <cstdint>

namespace laptime::test {

using Nanoseconds = std::int64_t;

inline Nanoseconds from_ms(double ms) { return std::llround(ms * 1e6); }
inline double to_ms(Nanoseconds time) { return 1e-6 * static_cast<double>(time); }

/// One clock for all threads and fake streams. It moves only when told to, so times are exact.
namespace virtual_time {

/// Makes laptime take its host times from here. Must precede the first profiler.
void install();

Nanoseconds now();
void advance(Nanoseconds time);
void advance_to(Nanoseconds moment);

/// What laptime believes that a reading of the clock costs. Were it 0, a budget would skip nothing.
constexpr Nanoseconds reading_cost = 20;

/// Whether laptime's readings really take that long. They are free until this is called.
void charge_for_readings(bool charge);

}  // namespace virtual_time
}  // namespace laptime::test
