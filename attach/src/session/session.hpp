#pragma once

#include <atomic>
#include <laptime/profiling/profiler.hpp>
#include <string>

/// The one profiler of the attached library. It starts with the first call that is seen, so a
/// process that makes none gets no thread, no signal handler and no file.
namespace laptime::attach {

extern std::atomic<Profiler*> started_profiler;
Profiler* start_profiler() noexcept;

/// Null if it could not be started, as when `laptime run` has already ended.
inline Profiler* profiler() noexcept {
  Profiler* const started = started_profiler.load(std::memory_order_acquire);
  return started != nullptr ? started : start_profiler();
}

/// Adds a warning to the report, once however often it is given. It takes a lock.
void warn(const std::string& warning) noexcept;

/// Where `laptime run` collects profiles. Null if the program has loaded this library by itself.
const char* run_folder() noexcept;

/// False in a signal handler, inside laptime and after vfork. It is safe in all of them.
bool may_take_locks() noexcept;

/// For a process that is about to end without exit(), by `signal` unless that is 0. Safe in a
/// signal handler and after vfork.
void save_before_ending(int signal) noexcept;

/// For a process that is about to call exec, which may fail.
void save_before_exec() noexcept;

}  // namespace laptime::attach
