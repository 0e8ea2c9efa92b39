#pragma once

#include <CLI/CLI.hpp>
#include <laptime/profiling/error.hpp>

#include "formats/formats.hpp"
#include "runtime/file_names.hpp"

/// What the command lines of the two programs share.
namespace laptime::cli {

inline constexpr const char* solve_summary = "Solve A x = b and show where the time went";
inline constexpr const char* devices_summary = "List the devices, and measure and keep their peaks";

inline void add_outputs(CLI::App& command, std::vector<std::string>& outputs) {
  command
      .add_option("-o,--output", outputs,
                  "Save the profile as one of " + detail::format_endings() +
                      "; repeatable. %r is the rank and %p the process id")
      ->transform(detail::expand_file_name)
      ->allow_extra_args(false)
      ->type_name("FILE");
}

/// False if only the help or the version was asked for, which has then been printed.
inline bool parse(CLI::App& app, int count, char** words) try {
  app.parse(count, words);
  return true;
} catch (const CLI::Success& request) {
  app.exit(request);
  return false;
} catch (const CLI::ParseError& error) {
  throw InputError(std::string(error.what()) + " (see --help)");
}

}  // namespace laptime::cli
