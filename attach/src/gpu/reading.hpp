#pragma once

#include <vector>

#include "gpu/stream_clock.hpp"

/// The profiler reads events in batches. These read the rest, before it is too late.
namespace laptime::attach::gpu {

/// Reads the events that have finished, and waits for none.
void read_finished_events() noexcept;

/// The same, unless this thread has done so lately. A killed process then loses only its last
/// calls, however few it makes.
void read_finished_events_if_due() noexcept;

/// Reads the events of `clocks` as they finish. It gives up, with a warning, once none has for a
/// while. Throws std::bad_alloc.
void drain(const std::vector<StreamClock*>& clocks);

}  // namespace laptime::attach::gpu
