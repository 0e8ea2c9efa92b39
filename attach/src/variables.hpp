#pragma once

#include <cstdlib>
#include <cstring>

#include "families.hpp"

/// What `laptime run` tells the libraries that it loads into a program.
namespace laptime::attach {

inline constexpr const char* library_name = "liblaptime_attach.so";

/// Where each process that records saves a file.
inline constexpr const char* folder_variable = "LAPTIME_RUN_FOLDER";
/// The families to leave out, separated by commas.
inline constexpr const char* without_variable = "LAPTIME_RUN_WITHOUT";
/// Set if a timeline is wanted.
inline constexpr const char* timeline_variable = "LAPTIME_RUN_TIMELINE";

/// At its first call a process makes a file in the folder, named by its id and this ending.
inline constexpr const char* began_ending = ".began";
/// A process makes this file in the folder if it could not wrap a function.
inline constexpr const char* missed_functions_file = "missed";

inline bool is_left_out(Family family) noexcept {
  const char* without = std::getenv(without_variable);
  return without != nullptr && family != Family::process &&
         std::strstr(without, family_names[static_cast<std::size_t>(family)].data()) != nullptr;
}

}  // namespace laptime::attach
