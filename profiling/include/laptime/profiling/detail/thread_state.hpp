#pragma once

#include <atomic>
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
  /// A region of `last_recorder` with at least this token is the thread's innermost on any
  /// profiler. It is 0 only if that is the process profiler's recorder and no other has a region
  /// open.
  std::uint64_t innermost_from;
  /// push_region calls that no recorder saw, so that their pops are not taken for strays.
  std::uint64_t unrecorded_pushes;
  std::uint32_t locks_held;
  std::uint32_t reshaping;  ///< Not 0 while the thread's containers are unsafe to read.
  bool may_have_regions;    ///< False if the thread is known to have no region open.
};

/// Defined in the library, so that each copy of the library in a process has its own. The dynamic
/// linker would make all copies share an inline variable.
LAPTIME_EXPORT extern __thread ThreadState thread_state;

/// A bit for each party that may want regions outside any executor's: the listeners, and the
/// process profiler. It is not 0 before they have been looked for.
LAPTIME_EXPORT extern std::atomic<std::uint8_t> audience;

/// Whether a region that names no executor would go nowhere.
inline bool nobody_records(const ThreadState& thread) noexcept {
  return !thread.may_have_regions && audience.load(std::memory_order_relaxed) == 0;
}

}  // namespace laptime::detail
