#include "session/session.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <laptime/profiling/autosave.hpp>
#include <set>

#include "engine/forks.hpp"
#include "formats/formats.hpp"
#include "model/caller_state.hpp"
#include "model/figures.hpp"
#include "runtime/environment.hpp"
#include "runtime/file_names.hpp"
#include "runtime/runtime.hpp"
#include "runtime/saving/complain.hpp"
#include "session/kernels.hpp"
#include "variables.hpp"

namespace laptime::attach {

std::atomic<Profiler*> started_profiler{nullptr};

namespace {

using detail::Runtime;

/// A child of vfork shares this memory, and differs from this id. A child of fork changes it.
std::atomic<pid_t> recording_process{0};

/// Under `laptime run` a file in its folder. When a Kokkos program loads this library by itself,
/// what LAPTIME_PROFILE names, or else standard error.
std::vector<std::string> files_to_save(const char* folder) {
  if (folder != nullptr) {
    // The time tells apart the programs that one process runs in turn.
    return {fmt::format("{}/%p-%r-{}.json", detail::as_file_name_pattern(folder),
                        std::chrono::steady_clock::now().time_since_epoch().count())};
  }
  const std::vector<std::string> named = detail::environment::named_files();
  return named.empty() ? std::vector<std::string>{"stderr"} : named;
}

class Session {
 public:
  Session() {
    const char* const folder = std::getenv(folder_variable);
    AutosaveOptions saving = AutosaveOptions::from_environment();
    saving.files = files_to_save(folder);
    ProfilingOptions options;
    options.overhead_budget = detail::environment::overhead_budget();
    options.timeline = std::getenv(timeline_variable) != nullptr ||
                       std::any_of(saving.files.begin(), saving.files.end(), is_trace);
    try {
      saving_.emplace(profiler_, saving);
    } catch (const Error& error) {
      // A process that outlives `laptime run` finds the folder gone, and must stay quiet.
      if (folder == nullptr) detail::complain("LAPTIME_PROFILE", error.what());
      return;
    }
    if (folder == nullptr) profiler_.set_label(detail::process_label);
    options.kernels = kernels::prepare(profiler_);
    profiler_.enable(options);
    recording_process = getpid();
    pthread_atfork(nullptr, nullptr, [] { recording_process = getpid(); });
  }

  Profiler* profiler() noexcept { return saving_ ? &profiler_ : nullptr; }

  void warn(const std::string& warning) {
    const Runtime::Change no_fork;
    if (!warnings_.insert(warning).second) return;
    detail::ProfilerAccess::state_of(profiler_)->add_warning(warning);
  }

 private:
  static bool is_trace(const std::string& file) {
    const detail::Format* format = detail::format_named_by(file);
    return format != nullptr && format->is_trace();
  }

  Profiler profiler_{
      {detail::library_calls_label, "host", ""}, nullptr, Profiler::Environment::ignored};
  std::optional<Autosave> saving_;
  std::set<std::string> warnings_;
};

detail::MadeOnce<Session> session;

}  // namespace

Profiler* start_profiler() noexcept try {
  const detail::KeptCallerState kept;
  return started_profiler = session.get([] { return Session(); }).profiler();
} catch (const std::bad_alloc&) {
  return nullptr;
}

void warn(const std::string& warning) noexcept try {
  const detail::KeptErrno kept;
  if (profiler() != nullptr) session.if_made()->warn(warning);
} catch (const std::bad_alloc&) {
  // Only the warning is lost.
}

void save_before_ending() noexcept {
  if (recording_process == getpid()) Runtime::instance().saver().end_while_stopped(0);
}

void save_before_exec() noexcept {
  if (recording_process == getpid()) Runtime::instance().saver().save_before_exec();
}

}  // namespace laptime::attach
