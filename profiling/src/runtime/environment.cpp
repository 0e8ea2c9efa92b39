#include "runtime/environment.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>

#include "engine/profiler_state.hpp"
#include "formats/pipe_guard.hpp"
#include "model/merge.hpp"
#include "model/text.hpp"
#include "model/timeline_merge.hpp"
#include "runtime/destinations.hpp"

namespace laptime::detail::environment {
namespace {

void write_to_stderr(const std::string& text) {
  const PipeGuard guard;
  std::fputs(text.c_str(), stderr);
  std::fflush(stderr);
}

void complain(const std::string& problem) {
  write_to_stderr(fmt::format("laptime: LAPTIME_PROFILE: {}\n", printable(problem)));
}

/// All finished executors of one label, in bounded memory.
class LabelTotal {
 public:
  void add(const ExecutorProfile& executor) {
    regions_.add(executor);
    timeline_.add(executor.timeline, ProfilingOptions{}.timeline_limit);
  }

  ExecutorProfile merged() && {
    ExecutorProfile executor = regions_.merged();
    if (timeline_.dropped() > 0) {
      executor.warnings.push_back(
          fmt::format("The timeline is full: {} entries of later executors were dropped.",
                      timeline_.dropped()));
    }
    executor.timeline = std::move(timeline_).merged();
    return executor;
  }

 private:
  Merger regions_;
  TimelineMerger timeline_;
};

class ExitReport {
 public:
  /// Null if there is nowhere to write. Never destroyed, as executors may outlive it.
  static ExitReport* instance() {
    static ExitReport* const report = create();
    return report;
  }

  bool needs_timeline() const noexcept { return destinations_.needs_timeline; }

  void enlist(const std::shared_ptr<ProfilerState>& profiler) {
    const std::lock_guard lock(mutex_);
    living_[profiler->id()] = profiler;
  }

  void retire(ProfilerState& profiler) {
    const ExecutorProfile executor = profiler.snapshot();
    const std::lock_guard lock(mutex_);
    if (living_.erase(profiler.id()) > 0) totals_[executor.label].add(executor);
  }

 private:
  explicit ExitReport(Destinations destinations) : destinations_(std::move(destinations)) {}

  static ExitReport* create() {
    const char* setting = std::getenv("LAPTIME_PROFILE");
    if (setting == nullptr) return nullptr;
    Destinations destinations = parse_destinations(setting);
    if (!destinations.problems.empty()) complain(destinations.problems);
    if (destinations.files.empty() && !destinations.standard_error) return nullptr;
    // Registered while the first executor is made: after the vendor's runtime started, so this
    // normally runs before that unloads, and after static executors have been destroyed.
    if (std::atexit([] { instance()->write(); }) != 0) complain("cannot register the exit handler");
    return new ExitReport(std::move(destinations));
  }

  Profile gather() {
    std::unique_lock lock(mutex_);
    const auto living = living_;
    lock.unlock();
    for (const auto& [id, weak] : living) {
      if (const std::shared_ptr<ProfilerState> profiler = weak.lock()) {
        profiler->forget_stream();
        retire(*profiler);
      }
    }
    lock.lock();
    Profile profile;
    for (auto& [label, total] : totals_) profile.executors.push_back(std::move(total).merged());
    return profile;
  }

  void write() noexcept {
    // A forked child has a copy of the parent's profile, and must not touch the GPU.
    if (getpid() != process_) return;
    const auto guarded = [](auto step) {
      try {
        step();
      } catch (const std::exception& error) {
        complain(error.what());
      }
    };
    Profile profile;
    guarded([&] { profile = gather(); });
    for (const std::filesystem::path& file : destinations_.files)
      guarded([&] { profile.save(file); });
    if (!destinations_.standard_error) return;
    guarded([&] {
      std::ostringstream table;
      table << profile;
      write_to_stderr(table.str());
    });
  }

  const Destinations destinations_;
  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::map<std::uint64_t, std::weak_ptr<ProfilerState>> living_;
  std::map<std::string, LabelTotal> totals_;
};

}  // namespace

bool enlist(const std::shared_ptr<ProfilerState>& profiler) {
  ExitReport* report = ExitReport::instance();
  if (report != nullptr) report->enlist(profiler);
  return report != nullptr;
}

void retire(ProfilerState& profiler) noexcept {
  try {
    ExitReport::instance()->retire(profiler);
  } catch (const std::exception& error) {
    complain(error.what());
  }
}

ProfilingOptions extend(ProfilingOptions chosen) {
  chosen.operations = true;
  chosen.timeline |= ExitReport::instance()->needs_timeline();
  return chosen;
}

}  // namespace laptime::detail::environment
