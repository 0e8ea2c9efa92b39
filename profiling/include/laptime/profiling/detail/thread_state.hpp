#pragma once

#include <cstdint>
#include <laptime/profiling/export.hpp>

namespace laptime::detail {

class ProfilerState;
class Recorder;

/// What every region needs of its thread. Inline code hands it to the library, whose own look-up
/// of a thread-local variable would be a function call.
struct ThreadState {
  std::uint64_t last_token;  ///< Rises with each region opened, on whichever profiler.
  const ProfilerState* last_profiler;
  Recorder* last_recorder;
  /// push_region calls that no recorder saw, so that their pops are not taken for strays.
  std::uint64_t unrecorded_pushes;
  std::uint32_t locks_held;
  std::uint32_t reshaping;  ///< Not 0 while the thread's containers are unsafe to read.
};

/// Defined in the library, so that each copy of the library in a process has its own. The dynamic
/// linker would make all copies share an inline variable.
LAPTIME_EXPORT extern __thread ThreadState thread_state;

}  // namespace laptime::detail
