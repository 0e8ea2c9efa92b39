#pragma once

#include <iosfwd>
#include <laptime/profiling/profile.hpp>

namespace laptime::detail {

inline constexpr const char* format_name = "laptime-profile";
inline constexpr int format_version = 1;

}  // namespace laptime::detail
