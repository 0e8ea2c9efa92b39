#pragma once

#include <functional>

#include "matrix_market/source.hpp"

namespace laptime::cli {

/// Calls `visit` for each regular file in `input`, with its path there. An input that is no archive
/// is visited itself, uncompressed and with an empty path. Throws InputError.
///
/// Everything is read in one pass, so a pipe will do, and nothing is written to disk.
void for_each_file_in(
    detail::Source& input,
    const std::function<void(const std::string& path, detail::Source& file)>& visit);

}  // namespace laptime::cli
