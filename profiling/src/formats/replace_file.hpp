#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <laptime/profiling/export.hpp>

namespace laptime::detail {

/// Writes beside `path` and then renames, so that a failure leaves an existing file as it was.
/// Throws InputError.
LAPTIME_EXPORT void replace_file(const std::filesystem::path& path,
                                 const std::function<void(std::ostream&)>& write);

/// Throws the InputError that replace_file() would for this path, and changes nothing.
LAPTIME_EXPORT void check_writable(const std::filesystem::path& path);

/// Whether `path` is a stream, such as a pipe, which is written to rather than replaced.
LAPTIME_EXPORT bool is_stream(const std::filesystem::path& path);

}  // namespace laptime::detail
