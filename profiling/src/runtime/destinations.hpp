#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace laptime::detail {

/// Where LAPTIME_PROFILE asks for the profile to go.
struct Destinations {
  std::vector<std::filesystem::path> files;  ///< Absolute, as the program may change folder.
  bool standard_error = false;
  bool needs_timeline = false;
  std::string problems;  ///< Why entries were left out, on one line.
};

Destinations parse_destinations(const std::string& setting);

}  // namespace laptime::detail
