#pragma once

#include <laptime/profiling/options.hpp>
#include <memory>

/// LAPTIME_PROFILE: profiling every executor of a program that was not written to ask for it.
namespace laptime::detail {

class ProfilerState;

namespace environment {

/// Adds `profiler` to the report written at exit. False if the variable asks for none.
bool enlist(const std::shared_ptr<ProfilerState>& profiler);

/// Keeps what an enlisted profiler recorded, as it is destroyed.
void retire(ProfilerState& profiler) noexcept;

/// The options for enlisted profilers: `chosen`, plus what the report needs.
ProfilingOptions extend(ProfilingOptions chosen);

}  // namespace environment
}  // namespace laptime::detail
