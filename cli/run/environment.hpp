#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "run/watch.hpp"

namespace laptime::cli {

/// How often each process saves into the run's folder. A crash loses no more than this.
inline constexpr double seconds_between_process_saves = 10;

struct AttachedEnvironment {
  std::vector<std::string> variables;  ///< As NAME=VALUE.
  std::vector<std::string> conflicts;  ///< A sentence for each tool of the user's that was kept.
};

/// This program's environment, plus what loads laptime into a command and has it save in `folder`.
AttachedEnvironment attached_environment(const WatchOptions& options,
                                         const std::filesystem::path& folder);

}  // namespace laptime::cli
