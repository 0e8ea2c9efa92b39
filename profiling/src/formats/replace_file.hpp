#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace laptime::detail {

/// Writes beside `path` and then renames, so that a failure leaves an existing file as it was.
/// Throws InputError.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(std::ostream&)>& write);

/// Throws the InputError that replace_file() would for this path, and changes nothing.
void check_writable(const std::filesystem::path& path);

}  // namespace laptime::detail
