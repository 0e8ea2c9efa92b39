#pragma once

#include <csignal>
#include <unordered_set>

#include "engine/profiler_state.hpp"
#include "runtime/launch.hpp"
#include "runtime/process.hpp"
#include "runtime/saving/saver.hpp"

namespace laptime::detail {

/// Lets the runtime reach what a Profiler keeps from its users.
struct ProfilerAccess {
  static const std::shared_ptr<ProfilerState>& state_of(const Profiler& profiler) noexcept {
    return profiler.state_;
  }
};

/// The home of all that belongs to the process and not to one profiler or thread. Each copy of the
/// library in a process has its own. It is made on first use and never destroyed, since static
/// objects may record after main has returned.
class Runtime {
 public:
  /// Surrounds a change to what the saving thread reads or a forked child inherits. No fork falls
  /// inside it, and no signal can stop the thread there.
  class Change {
   public:
    Change() noexcept;
    Change(const Change&) = delete;
    Change& operator=(const Change&) = delete;
    ~Change();

   private:
    sigset_t mask_before_{};
  };

  static Runtime& instance();

  /// How many forks lie between this process and the one that first used the library.
  static std::uint32_t forks() noexcept;

  void add(ProfilerState& profiler);
  void remove(ProfilerState& profiler) noexcept;

  /// A mark outside every region goes to the profiler that last asked for a timeline.
  void note_timeline(const std::shared_ptr<ProfilerState>& profiler, bool keeps_timeline);
  std::shared_ptr<ProfilerState> latest_timeline();

  ThreadRole role_of_this_thread();
  void note_thread_began() noexcept;
  void note_thread_ended() noexcept;
  bool has_recording_threads() const noexcept { return recording_threads_ > 0; }

  /// The most threads that any such look finds are the run's.
  void count_threads();

  /// Fills in which process took the snapshots in `profile`, and how far it has got.
  void describe_process(Profile& profile, const Launch& launch, const std::string& ended);

  /// Keeps this copy of the library loaded from now on, as handlers and threads run its code.
  void pin_library() noexcept;

  Saver& saver() noexcept { return saver_; }

 private:
  Runtime();

  static void before_fork() noexcept;
  static void after_fork_in_parent() noexcept;
  static void after_fork_in_child() noexcept;

  Lock lock_;  ///< Held by a Change.
  sigset_t mask_before_fork_{};
  std::unordered_set<ProfilerState*> profilers_;

  Lock timeline_lock_;
  std::atomic<bool> has_timeline_{false};
  std::weak_ptr<ProfilerState> latest_timeline_;

  ProcessStart start_ = ProcessStart::of_this_process();
  std::optional<Ticks> start_in_ticks_;
  TimeInRegions main_thread_time_;
  std::atomic<std::uint64_t> recording_threads_{0};
  std::atomic<std::uint64_t> most_threads_{1};
  std::atomic<bool> is_pinned_{false};
  Saver saver_;
};

}  // namespace laptime::detail
