#pragma once

#include "engine/profiler_state.hpp"

/// Finds the calling thread's recorders.
namespace laptime::detail::this_thread {

/// Null if this thread has opened no region on `profiler`.
Recorder* find_recorder(const ProfilerState& profiler) noexcept;
Recorder& add_recorder(ProfilerState& profiler);

inline Recorder& recorder(ProfilerState& profiler) {
  if (thread_state.last_profiler_id == profiler.id()) return *thread_state.last_recorder;
  Recorder* known = find_recorder(profiler);
  return known != nullptr ? *known : add_recorder(profiler);
}

/// The recorder with the innermost open region, or null.
Recorder* innermost_recorder() noexcept;

/// Holds the regions that belong to no profiler.
Recorder& unowned_recorder();

}  // namespace laptime::detail::this_thread
