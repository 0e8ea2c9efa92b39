#pragma once

#include <laptime/profiling/profiler.hpp>

/// The host profiler that takes the regions of no executor.
namespace laptime::detail::process_profiler {

/// Made on first use. It starts switched off, unless LAPTIME_PROFILE is set.
LAPTIME_EXPORT Profiler& instance();

/// Null unless it is switched on. The first call makes it if LAPTIME_PROFILE is set.
Profiler* if_enabled();

/// Told whenever any profiler has been switched on or off.
void note_switch(const Profiler& profiler) noexcept;

}  // namespace laptime::detail::process_profiler
