#pragma once

/// Many batch jobs call exit() from their SIGTERM handler. Whatever that handler interrupted, such
/// as malloc, the device's driver or laptime, then holds its locks for good.
namespace laptime::detail::handler_exit {

/// From now on, such an exit on this thread has the reports saved before any static object is
/// destroyed.
void watch_this_thread();

/// Whether this thread is in such an exit, and is being watched.
bool is_under_way() noexcept;

/// Whether a signal handler is among this thread's callers. It takes microseconds.
bool is_in_signal_handler() noexcept;

/// For the saving thread, after the last save. glibc's malloc takes no locks until a process has a
/// second thread, so laptime's thread can turn an exit that used to work into a deadlock in free().
/// If the exiting thread holds such a lock, this ends the process with the status that it gave.
void end_process_if_stuck() noexcept;

}  // namespace laptime::detail::handler_exit
