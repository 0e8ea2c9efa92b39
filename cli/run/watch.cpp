#include "run/watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <laptime/profiling/autosave.hpp>

#include "run/child.hpp"
#include "run/environment.hpp"
#include "run/run_folder.hpp"

namespace laptime::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// Says when the profile so far is due. The gaps double up to the user's interval, so that even a
/// short job that is killed outright leaves a file.
class ProgressSchedule {
 public:
  Seconds time_left() const { return std::max(Seconds(due_ - Clock::now()), Seconds(0)); }

  void note_signal(int signal) {
    // The processes need a moment to save.
    if (signal != 0 && signal == asked_.signal) due_ = Clock::now() + std::chrono::seconds(1);
  }

  bool take_turn() {
    if (Clock::now() < due_) return false;
    gap_seconds_ = std::min(2 * gap_seconds_, asked_.interval_seconds);
    due_ = after(gap_seconds_);
    return true;
  }

 private:
  static Clock::time_point after(double seconds) {
    constexpr Seconds never(1e9);
    return Clock::now() +
           std::chrono::duration_cast<Clock::duration>(seconds > 0 ? Seconds(seconds) : never);
  }

  AutosaveOptions asked_ = AutosaveOptions::from_environment();
  double gap_seconds_ = std::min(asked_.interval_seconds, 1.5 * seconds_between_process_saves);
  Clock::time_point due_ = after(gap_seconds_);
};

}  // namespace

Watched watch(const WatchOptions& options) {
  const RunFolder folder;
  AttachedEnvironment environment = attached_environment(options, folder.path());
  ProgressSchedule schedule;
  // On a busy machine a short command can end before this process runs again.
  const Clock::time_point start = Clock::now();
  Child child(options.command, environment.variables, options.quiet);
  if (options.on_start) options.on_start();
  bool was_told_to_stop = false;
  while (!child.wait_status()) {
    const int signal = child.wait(schedule.time_left());
    was_told_to_stop |= signal == SIGINT || signal == SIGTERM;
    schedule.note_signal(signal);
    std::vector<std::string> left_for_the_end;
    if (schedule.take_turn() && options.on_progress)
      options.on_progress(folder.merged(left_for_the_end));
  }
  Watched watched{*child.wait_status(),
                  {},
                  1e3 * Seconds(Clock::now() - start).count(),
                  std::move(environment.conflicts),
                  was_told_to_stop};
  watched.profile = folder.merged(watched.warnings);
  if (const std::size_t unfinished = folder.without_last_save(watched.profile)) {
    watched.has_lost_calls = true;
    watched.warnings.push_back(fmt::format(
        "The latest calls of {} process(es) are missing: they crashed, were killed, could not "
        "write to TMPDIR, or are still running.",
        unfinished));
  }
  if (!watched.profile.executors.empty()) {
    std::vector<std::string>& warnings = watched.profile.executors.front().warnings;
    warnings.insert(warnings.end(), watched.warnings.begin(), watched.warnings.end());
  }
  return watched;
}

}  // namespace laptime::cli
