#pragma once

#include <laptime/profiling/profiler.hpp>

#include "gpu/program_runtime.hpp"
#include "interposer/slots.hpp"

/// A lane for each stream that the program's library calls use. A dead event gives no error, but a
/// crash, so the lanes give up their events before any call that might kill them.
namespace laptime::attach::gpu {

/// Streams beyond these are not timed.
inline constexpr std::size_t most_timed_streams = 256;
/// A device's streams beyond these share one lane name.
inline constexpr int most_named_streams = 16;

inline constexpr const char* captured_lane_name = "in a graph";

/// For a stream that is alive. Throws std::bad_alloc.
Lane lane_of(Profiler& profiler, const ProgramRuntime& runtime, void* stream);

/// For calls that get no device time. Their host times say nothing of their work, and on a lane
/// they are given no rates. Throws std::bad_alloc.
Lane untimed_lane(Profiler& profiler, const ClockStatus& why);

/// To be called before the program's call, with its first argument.
void prepare_for(const Ending& ending, Word argument) noexcept;

/// Has exit() wait for the timed calls before it runs the handlers that have been registered so
/// far.
void wait_before_earlier_exit_handlers() noexcept;

/// For a process that leaves without exit(). It does not wait, and does nothing in a signal handler
/// or after vfork.
void read_before_leaving() noexcept;

}  // namespace laptime::attach::gpu
