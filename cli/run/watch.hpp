#pragma once

#include <functional>
#include <laptime/profiling/profile.hpp>
#include <optional>
#include <string>
#include <vector>

namespace laptime::cli {

struct WatchOptions {
  std::vector<std::string> command;
  bool quiet = false;                  ///< The command's standard input and output are /dev/null.
  std::vector<std::string> without{};  ///< Names of families.
  std::optional<double> overhead_percent{};
  bool timeline = false;
  /// Called once the command has started.
  std::function<void()> on_start{};
  /// Given the profile so far, soon at first and then as LAPTIME_INTERVAL and LAPTIME_SIGNAL say.
  std::function<void(const Profile&)> on_progress{};
};

struct Watched {
  int wait_status = 0;  ///< As from waitpid.
  /// All processes that recorded anything, with any laptime that they link. It may be empty.
  Profile profile;
  double wall_ms = 0;
  /// What may have kept calls from being seen. The profile's warnings repeat it.
  std::vector<std::string> warnings;
  bool was_told_to_stop = false;  ///< By a signal to laptime, which the command may have survived.
  bool has_lost_calls = false;    ///< A process that made calls did not save at its end.
};

/// Runs a command with laptime loaded into it. Throws CannotRun, or another InputError.
Watched watch(const WatchOptions& options);

}  // namespace laptime::cli
