#include "session/session.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdio>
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
#include "runtime/saving/handler_exit.hpp"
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
    const char* const folder = run_folder();
    AutosaveOptions saving = AutosaveOptions::from_environment();
    saving.files = files_to_save(folder);
    ProfilingOptions options;
    options.overhead_budget = detail::environment::overhead_budget();
    options.timeline = std::getenv(timeline_variable) != nullptr ||
                       std::any_of(saving.files.begin(), saving.files.end(), is_trace);
    try {
      saving_.emplace(profiler_, saving);
    } catch (const Error& error) {
      detail::complain("LAPTIME_PROFILE", error.what());
      return;
    }
    if (folder == nullptr) {
      profiler_.set_label(detail::process_label);
    } else {
      mknod(fmt::format("{}/{}{}", folder, getpid(), began_ending).c_str(), S_IFREG | S_IRUSR, 0);
    }
    options.kernels = kernels::prepare(profiler_);
    profiler_.enable(options);
    // By the time of the last save, a BLAS has stopped its threads.
    std::atexit([] {
      if (detail::is_reentered() || detail::handler_exit::is_in_signal_handler()) return;
      try {
        Runtime::instance().count_threads();
      } catch (const std::bad_alloc&) {
        // The last save counts those that are left.
      }
    });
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

/// No BLAS routine is a point at which a thread can be cancelled, but opening a file is.
class NoCancellation {
 public:
  NoCancellation() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;
  ~NoCancellation() { pthread_setcancelstate(before_, &before_); }

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

char folder_when_loaded[PATH_MAX];

[[gnu::constructor]] void prepare_when_loaded() {
  // The program may clear its environment before its first call.
  if (const char* folder = std::getenv(folder_variable)) {
    std::snprintf(folder_when_loaded, sizeof folder_when_loaded, "%s", folder);
  }
  // Registered this early, it runs after the handlers and destructors that may still make calls.
  on_exit(
      [](int /*status*/, void* /*unused*/) {
        const NoCancellation uninterrupted;
        if (started_profiler != nullptr) detail::Saver::at_exit();
      },
      nullptr);
}

}  // namespace

const char* run_folder() noexcept {
  return *folder_when_loaded != '\0' ? folder_when_loaded : std::getenv(folder_variable);
}

Profiler* start_profiler() noexcept try {
  const detail::KeptCallerState kept;
  const NoCancellation uninterrupted;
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

bool may_take_locks() noexcept {
  return recording_process == getpid() && !detail::is_reentered() &&
         !detail::handler_exit::is_in_signal_handler();
}

void save_before_ending(int signal) noexcept {
  if (recording_process != getpid() || Runtime::instance().saver().is_ending()) return;
  const detail::KeptErrno kept;
  const NoCancellation uninterrupted;
  Runtime::instance().saver().end_while_stopped(signal);
}

void save_before_exec() noexcept {
  if (recording_process != getpid()) return;
  const NoCancellation uninterrupted;
  Runtime::instance().saver().save_before_exec();
}

}  // namespace laptime::attach
