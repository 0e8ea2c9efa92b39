#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace laptime::detail {

enum class FileFormat { trace, json, html, csv, table };

/// The format that the ending of `path` names, if any.
std::optional<FileFormat> format_named_by(const std::filesystem::path& path);

/// The same for a file to be written. Throws InputError if it names none.
FileFormat output_format(const std::filesystem::path& path);

/// `pattern` with %p as the process id, %r as the launcher's rank and %% as a percent sign.
std::string expand_file_name(const std::string& pattern);

/// The same, but under a launcher a name without %r gets the rank before its ending.
std::string expand_file_name_for_rank(const std::string& pattern);

}  // namespace laptime::detail
