#pragma once

#include "engine/profiler_state.hpp"

/// The calling thread's recorders, and what becomes of them when it ends or forks.
namespace laptime::detail::this_thread {

/// Null if this thread has opened no region on `profiler`.
Recorder* find_recorder(const ProfilerState& profiler) noexcept;

/// The same, but made if need be. It becomes the one that the fast path tries.
Recorder& recorder(const std::shared_ptr<ProfilerState>& profiler);

/// Adds `waited` to the regions that this thread has open on `profiler`.
void count_as_waiting(const ProfilerState& profiler, Ticks waited) noexcept;

/// The recorder with the innermost open region, or null. It becomes the one that the fast path
/// tries.
Recorder* innermost_recorder() noexcept;

/// Pops the thread's innermost region if it was pushed on a profiler that has since been destroyed.
bool pop_orphaned_push() noexcept;

/// Holds the regions that belong to no profiler.
Recorder& unowned_recorder();
Recorder* find_unowned_recorder() noexcept;

/// Makes the runtime hear of this thread's end. Recording does it too.
void register_thread();
bool is_registered() noexcept;

/// This thread's state if it is registered, else null. Safe in a signal handler, where a library's
/// first use of a thread-local variable is not.
const ThreadState* registered_state() noexcept;

/// Restarts `profiler` in a forked child, with this thread's recorder if it has one.
void restart_in_child(ProfilerState& profiler) noexcept;

}  // namespace laptime::detail::this_thread
