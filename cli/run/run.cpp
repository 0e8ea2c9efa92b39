#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "commands.hpp"
#include "formats/formats.hpp"
#include "formats/replace_file.hpp"
#include "formats/text/report.hpp"
#include "formats/written_text.hpp"
#include "output.hpp"
#include "peaks/process_peaks.hpp"
#include "run/child.hpp"
#include "run/probe.hpp"
#include "run/watch.hpp"
#include "runtime/environment.hpp"
#include "runtime/file_names.hpp"
#include "runtime/launch.hpp"
#include "runtime/saving/signal_handlers.hpp"

namespace laptime::cli {
namespace {

constexpr const char* nothing_seen =
    R"(laptime: no BLAS, LAPACK, GPU library, MPI, PETSc or Kokkos call was seen, and no NVTX or ROCTX range.
  If the program should have made some, it may be that:
  - it links the library statically, so that `ldd` does not list it. Link the shared one instead.
  - its linear algebra is header-only, as Eigen's is, or its own. Define EIGEN_USE_BLAS, or mark
    regions with laptime_push() and laptime_pop() or with NVTX.
  - it runs in a container or on another host. Put `laptime run` there, after the launcher.
  - it is static, changes its user, or is started without LD_AUDIT and LD_PRELOAD.
)";

/// What LAPTIME_PROFILE names is written too, since the command is given another value.
std::vector<std::string> files_to_write(std::vector<std::string> patterns) {
  for (const std::string& entry : detail::environment::named_files()) {
    const bool is_new = std::find(patterns.begin(), patterns.end(), entry) == patterns.end();
    if (entry != "stderr" && is_new) patterns.push_back(entry);
  }
  for (std::string& name : patterns) {
    if (!detail::is_stream(name)) name = detail::expand_file_name_for_rank(name);
    Profile::check_destination(name);
  }
  refuse_overwriting({}, patterns);
  return patterns;
}

/// If the command closes one of these, the other end of the pipe must find it closed.
void let_go_of(int stream) {
  const detail::OwnedDescriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  if (nothing.number() != stream) dup2(nothing.number(), stream);
}

void save_progress(const Profile& profile, const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    if (profile.executors.empty() || detail::is_stream(file) ||
        detail::output_format(file).is_trace())
      continue;
    try {
      profile.save(file);
    } catch (const InputError&) {
      // The last save reports it, after the command's own output.
    }
  }
}

/// Nothing that goes wrong afterwards may change the command's exit status.
template <class Step>
void reporting_failure(Step step) {
  try {
    step();
  } catch (const std::exception& error) {
    print_error(error.what());
  }
}

bool was_told_to_end(int wait_status) {
  const auto& signals = detail::termination_signals;
  return WIFSIGNALED(wait_status) &&
         std::find(signals.begin(), signals.end(), WTERMSIG(wait_status)) != signals.end();
}

void show(const Watched& watched, const detail::Launch& launch, const RunArguments& arguments) {
  if (watched.profile.executors.empty()) {
    if (!watched.has_lost_calls) {
      std::cerr << nothing_seen
                << (arguments.without.empty() ? "" : "  - --without left them out.\n");
    }
    for (const std::string& warning : watched.warnings) print_error(warning);
    return;
  }
  constexpr std::size_t lines_around_report = 3;
  detail::ReportOptions options;
  options.most_lines = detail::default_report_lines - lines_around_report;
  // In one piece, so that other ranks' output does not come between its lines.
  std::cerr << '\n' + detail::text_written_by([&](std::ostream& out) {
                 detail::write_report(out, watched.profile, options);
               });
  if (launch.rank && launch.ranks != 1) {
    std::cerr << "\nThis is rank 0 alone. For all ranks, "
              << (arguments.outputs.empty()
                      ? "use -o job.json and then `laptime report job.rank*.json`.\n"
                      : "give their .json files to `laptime report`.\n");
  }
}

}  // namespace

int run_command(const RunArguments& arguments) try {
  const std::vector<std::string> files = files_to_write(arguments.outputs);
  const auto any_file = [&](auto has) { return std::any_of(files.begin(), files.end(), has); };
  WatchOptions options{arguments.command, false, arguments.without, arguments.overhead_percent};
  options.kernels = arguments.kernels;
  options.timeline =
      any_file([](const std::string& file) { return detail::output_format(file).is_trace(); });
  options.on_start = [&] {
    let_go_of(STDIN_FILENO);
    if (any_file(detail::is_stream)) return;
    let_go_of(STDOUT_FILENO);
    close_inherited_descriptors();
  };
  if (!files.empty())
    options.on_progress = [&](const Profile& profile) { save_progress(profile, files); };

  const HeldSignals until_saved;
  Watched watched = watch(options);
  // Whoever stopped the command does not want to wait for a probe.
  const Probe probe = WIFEXITED(watched.wait_status) ? probe_in_solver : Probe();
  reporting_failure([&] { add_kept_peaks(watched.profile, probe); });
  const detail::Launch launch = detail::Launch::from_environment();
  // The files come first, since standard error may be a pipe that nobody reads.
  for (const std::string& file : files) reporting_failure([&] { watched.profile.save(file); });
  if (launch.rank.value_or(0) == 0) reporting_failure([&] { show(watched, launch, arguments); });
  if (launch.is_one_of_several() && was_told_to_end(watched.wait_status)) {
    std::this_thread::sleep_for(detail::time_for_other_ranks);
  }
  end_like(watched.wait_status);
} catch (const CannotRun& error) {
  print_error(error.what());
  return error.status();
}

}  // namespace laptime::cli
