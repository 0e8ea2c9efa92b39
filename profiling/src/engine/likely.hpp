#pragma once

// A region's cost is mostly its taken branches, so its usual path is laid out straight.
#define LAPTIME_LIKELY(condition) __builtin_expect(condition, true)
#define LAPTIME_RARELY(condition) __builtin_expect(condition, false)

// For a lambda on that path, which the compiler would otherwise call.
#define LAPTIME_INLINE __attribute__((always_inline))
