#pragma once

#include <filesystem>

namespace laptime::cli {

/// A file of laptime's private folder, which is found from this program's own place so that an
/// installation can be moved. Throws InputError if it is missing.
std::filesystem::path installed_file(const char* name);

}  // namespace laptime::cli
