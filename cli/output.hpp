#pragma once

#include <laptime/profiling/profile.hpp>
#include <string_view>

namespace laptime::cli {

void print_error(std::string_view message);

/// Prints "name   text", with the text made safe for a terminal.
void print_field(std::string_view name, std::string_view text);

/// Throws InputError if a file to be written is also read, or is written twice. A stream may be
/// named more than once, and "-" may be both standard input and standard output.
void refuse_overwriting(const std::vector<std::string>& inputs,
                        const std::vector<std::string>& outputs);

/// Whether any of these files would hold the timeline.
bool keeps_timeline(const std::vector<std::string>& files);

/// Saves to every file that it can, and says whether that was all. Unless `is_quiet`, it lists them
/// on standard output.
bool save_all(const Profile& profile, const std::vector<std::string>& files, bool is_quiet = false);

}  // namespace laptime::cli
