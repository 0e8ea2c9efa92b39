#pragma once

#include <filesystem>
#include <laptime/profiling/export.hpp>
#include <optional>
#include <string>

namespace laptime::detail {

/// `pattern` with %p as the process id, %r as the launcher's rank and %% as a percent sign.
LAPTIME_EXPORT std::string expand_file_name(const std::string& pattern);

/// A pattern that expands to `name`.
LAPTIME_EXPORT std::string as_file_name_pattern(const std::string& name);

/// As expand_file_name(), but under a launcher a name without %r gets the rank before its ending.
LAPTIME_EXPORT std::string expand_file_name_for_rank(const std::string& pattern);

/// Where a further process or library copy saves when its run has already taken `file`:
/// run.part-1234.json for run.json, and run.part-1234-2.json if `copy` is 2.
std::filesystem::path part_of(const std::filesystem::path& file, int copy);

/// run.json for the name of one of its parts. Any other name comes back as it is.
LAPTIME_EXPORT std::filesystem::path without_part(const std::filesystem::path& file);

}  // namespace laptime::detail
