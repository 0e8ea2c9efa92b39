#pragma once

#include <laptime/profiling/region.hpp>

/// Push and pop for code that names no executor, such as the C interface. They go where
/// ScopedRegion{name} does.
namespace laptime::detail {

/// Throws only what the push callback throws.
LAPTIME_EXPORT void push_unowned_region(std::string_view name, ThreadState& thread);
LAPTIME_EXPORT void pop_unowned_region(ThreadState& thread) noexcept;

inline void push_unowned(std::string_view name) {
  if (nobody_records(thread_state)) {
    ++thread_state.unrecorded_pushes;
  } else {
    push_unowned_region(name, thread_state);
  }
}

inline void pop_unowned() noexcept {
  if (!nobody_records(thread_state)) {
    pop_unowned_region(thread_state);
  } else if (thread_state.unrecorded_pushes > 0) {
    --thread_state.unrecorded_pushes;
  }
}

}  // namespace laptime::detail
