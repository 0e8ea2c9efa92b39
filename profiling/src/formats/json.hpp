#pragma once

#include <laptime/profiling/profile.hpp>
#include <string>

namespace laptime::detail {

inline constexpr const char* format_name = "laptime-profile";
inline constexpr int format_version = 1;

/// The keys and values of a `run` object, without the braces round them.
std::string json_members(const RunInfo& run);

/// A `counters` object.
std::string json_object(const std::map<std::string, double>& counters);

}  // namespace laptime::detail
