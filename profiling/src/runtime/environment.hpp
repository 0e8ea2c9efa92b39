#pragma once

#include <laptime/profiling/profiler.hpp>
#include <memory>

/// LAPTIME_PROFILE and its companions: profiling a program that was not written to ask for it.
/// The variables are read when they are first needed.
namespace laptime::detail::environment {

/// The entries between commas, without the blanks around them.
LAPTIME_EXPORT std::vector<std::string> files_in_list(const std::string& text);

/// The entries of LAPTIME_PROFILE.
LAPTIME_EXPORT std::vector<std::string> named_files();

/// Replaces the metadata of the report that the variables ask for, if they ask for one.
LAPTIME_EXPORT void set_metadata(std::map<std::string, MetadataValue> metadata);

/// LAPTIME_OVERHEAD as a fraction. A bad value counts as 0, with one line on standard error.
double overhead_budget();

/// Adds `profiler` to the report that the variables ask for. False if they ask for none.
bool enlist(const std::shared_ptr<ProfilerState>& profiler);

/// The options for enlisted profilers: `chosen`, plus what the variables ask for.
ProfilingOptions extend(ProfilingOptions chosen);

bool has_report();

/// A child of a process that had no report may set the variables for itself.
void restart_in_child() noexcept;

}  // namespace laptime::detail::environment
