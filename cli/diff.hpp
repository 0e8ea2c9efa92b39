#pragma once

#include <laptime/profiling/diff.hpp>

#include "commands.hpp"

// The two sources of runs for `laptime diff`.
namespace laptime::cli {

/// Each side is a saved profile, or a folder of them.
Diff diff_of_files(const DiffArguments& arguments, DiffOptions options);

/// Each side is a shell command. Throws InputError if one fails.
Diff diff_of_commands(const DiffArguments& arguments, const DiffOptions& options);

}  // namespace laptime::cli
