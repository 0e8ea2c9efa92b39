#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <iostream>
#include <random>

#include "diff.hpp"
#include "model/diff/pairs.hpp"
#include "run/watch.hpp"

namespace laptime::cli {
namespace {

/// Progress on standard error: on a terminal one line that is kept up to date, and in a log a line
/// now and then.
class PairProgress {
 public:
  explicit PairProgress(double max_seconds) : max_seconds_(max_seconds) { show("warming up"); }
  PairProgress(const PairProgress&) = delete;
  PairProgress& operator=(const PairProgress&) = delete;
  ~PairProgress() {
    if (on_terminal_) std::cerr << erase_line;
  }

  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  }

  void note(std::size_t pairs, const Diff* so_far) {
    const double seconds_between_lines = on_terminal_ ? 0.1 : 10;
    if (so_far != nullptr) leaning_ = fmt::format(", so far {}", to_string(so_far->verdict));
    if (pairs > 1 && so_far == nullptr && seconds() < shown_at_ + seconds_between_lines) return;
    shown_at_ = seconds();
    show(fmt::format("{} pair(s) in {:.1f} of {} s{}", pairs, shown_at_, max_seconds_, leaning_));
  }

 private:
  static constexpr const char* erase_line = "\r\033[K";

  void show(const std::string& text) const {
    std::cerr << fmt::format("{}laptime: {}{}", on_terminal_ ? erase_line : "", text,
                             on_terminal_ ? "" : "\n");
  }

  const bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  const std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  double max_seconds_;
  double shown_at_ = 0;
  std::string leaning_;
};

detail::TimedRun run_once(const std::string& command, const char* side) {
  WatchOptions options;
  options.command = {"/bin/sh", "-c", command};
  options.quiet = true;
  Watched watched = watch(options);
  if (watched.was_told_to_stop) throw InputError("the comparison was interrupted");
  const int status = watched.wait_status;
  if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
    return {std::move(watched.profile), watched.wall_ms};
  const std::string ending = WIFEXITED(status)
                                 ? fmt::format("failed with exit status {}", WEXITSTATUS(status))
                                 : fmt::format("was ended by signal {} ({})", WTERMSIG(status),
                                               strsignal(WTERMSIG(status)));
  throw InputError(fmt::format("the {} command {}: {}", side, ending, command));
}

}  // namespace

Diff diff_of_commands(const DiffArguments& arguments, const DiffOptions& options) {
  for (const std::string* command : {&arguments.before, &arguments.after}) {
    if (command->find_first_not_of(" \t\n") == std::string::npos)
      throw InputError("--run needs two commands, but one is empty");
  }
  PairProgress progress(arguments.max_seconds);
  detail::PairPlan plan;
  plan.run = [&](std::size_t side) {
    return side == 0 ? run_once(arguments.before, "first") : run_once(arguments.after, "second");
  };
  plan.seconds_passed = [&] { return progress.seconds(); };
  plan.max_seconds = arguments.max_seconds;
  plan.seed = std::random_device()();
  plan.on_progress = [&](std::size_t pairs, const Diff* so_far) { progress.note(pairs, so_far); };
  return detail::compare_in_pairs(plan, options);
}

}  // namespace laptime::cli
