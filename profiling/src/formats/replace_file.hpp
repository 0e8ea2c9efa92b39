#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>
#include <laptime/profiling/export.hpp>

namespace laptime::detail {

/// Writes beside `path` and then renames, so that a failure leaves an existing file as it was.
/// A stream is written to directly. Throws InputError, or whatever `write` throws.
LAPTIME_EXPORT void replace_file(const std::filesystem::path& path,
                                 const std::function<void(std::ostream&)>& write);

/// Throws the InputError that replace_file() would for this path, and changes nothing.
LAPTIME_EXPORT void check_writable(const std::filesystem::path& path);

/// Whether `path` is written to rather than replaced: a pipe, a device, or one of this process's
/// descriptors, such as "-", /dev/stdout, or the log that standard output is redirected to.
LAPTIME_EXPORT bool is_stream(const std::filesystem::path& path);

}  // namespace laptime::detail
