#include "runtime/destinations.hpp"

#include <laptime/profiling/error.hpp>
#include <laptime/profiling/profile.hpp>
#include <sstream>

#include "formats/formats.hpp"
#include "runtime/file_names.hpp"

namespace laptime::detail {

Destinations parse_destinations(const std::string& setting) {
  Destinations destinations;
  std::istringstream list(setting);
  for (std::string entry; std::getline(list >> std::ws, entry, ',');) {
    entry.erase(entry.find_last_not_of(" \t\r\n") + 1);
    if (entry.empty()) continue;
    if (entry == "stderr") {
      destinations.standard_error = true;
      continue;
    }
    try {
      const std::filesystem::path file = expand_file_name_for_rank(entry);
      Profile::check_destination(file);
      destinations.files.push_back(std::filesystem::absolute(file));
      destinations.needs_timeline |= output_format(file).is_trace();
    } catch (const std::runtime_error& error) {
      destinations.problems.append(destinations.problems.empty() ? "" : "; ").append(error.what());
    }
  }
  return destinations;
}

}  // namespace laptime::detail
