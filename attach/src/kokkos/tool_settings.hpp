#pragma once

#include <cstdlib>
#include <cstring>
#include <string_view>

#include "variables.hpp"

/// The ways in which Kokkos is told its tool.
namespace laptime::attach::kokkos {

inline constexpr const char* tool_variable = "KOKKOS_TOOLS_LIBS";

/// All that Kokkos reads before 3.7. Later versions warn of it, and abort if the two differ.
inline constexpr const char* old_tool_variable = "KOKKOS_PROFILE_LIBRARY";

/// It is --kokkos-tools-library before 3.7, and --kokkos-tools-libs since.
inline bool is_tool_flag(std::string_view word) noexcept {
  return word.rfind("--kokkos-tools-lib", 0) == 0;
}

inline bool names_laptime(const char* variable) noexcept {
  const char* const value = std::getenv(variable);
  return value != nullptr && std::strstr(value, library_name) != nullptr;
}

}  // namespace laptime::attach::kokkos
