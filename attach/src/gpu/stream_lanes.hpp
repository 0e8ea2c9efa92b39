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

/// For a stream that is alive. Throws std::bad_alloc.
Lane lane_of(Profiler& profiler, const ProgramRuntime& runtime, void* stream);

/// For calls that get no device time. Their host times say nothing of their work, and on a lane
/// they are given no rates. Throws std::bad_alloc.
Lane untimed_lane(Profiler& profiler, const ClockStatus& why);

/// To be called before the program's call, with its first argument.
void prepare_for(const Ending& ending, Word argument) noexcept;

}  // namespace laptime::attach::gpu
