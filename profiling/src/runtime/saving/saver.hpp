#pragma once

#include <chrono>

#include "runtime/saving/saved_report.hpp"
#include "runtime/saving/signal_handlers.hpp"

namespace laptime::detail {

/// Decides when reports are saved: at intervals and on signals by a thread of its own, and at exit.
class Saver {
 public:
  /// How long a save waits for threads that stay locked.
  static Patience patience() noexcept;

  void add(const std::shared_ptr<SavedReport>& report);
  void remove(const SavedReport& report) noexcept;
  bool has_reports() const noexcept { return has_reports_; }

  void enlist(SavedReport& report, const std::shared_ptr<ProfilerState>& profiler);
  /// Called once a vendor's runtime has started. An exit handler that is registered then runs
  /// before the vendor's own, and so can still read the pending spans.
  void note_device();
  void retire(ProfilerState& profiler) noexcept;

  /// Called whenever something is about to be recorded. The first time, it starts the thread and
  /// takes the signals. Any sooner, and Python would find a handler and set none of its own.
  void note_recording() noexcept {
    if (needs_start_.load(std::memory_order_relaxed)) start();
  }

  /// False if there is no thread to be had.
  bool start() noexcept;
  bool is_running() const noexcept { return is_running_; }

  /// Saves as at exit, on the calling thread, but lets recording go on: exec may fail.
  void save_before_exec() noexcept;

  /// The exit handler. add() registers it, except in the attached copy, which does so when loaded.
  static void at_exit() noexcept;

  // These are safe in a signal handler.

  bool is_ending() const noexcept { return ending_by_ != not_ending; }

  /// Makes the thread look at what it has to do.
  void wake() noexcept;
  void request_save() noexcept;

  /// Has the thread make the last saves, and waits a bounded time for it. The caller has been
  /// interrupted and never goes back, so its recorders are read as they are. `signal` is 0 for
  /// exit.
  void end_while_stopped(int signal) noexcept;

  /// Call it after the last saves. See time_for_other_ranks.
  void wait_for_other_ranks() const noexcept;

  SignalHandlers& signals() noexcept { return signals_; }

  /// A forked child has neither the thread nor the handlers, until it records.
  void restart_in_child() noexcept;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int not_ending = -1;

  static void read_devices_at_exit() noexcept;
  static bool is_stopped(const ThreadState* thread) noexcept;

  std::vector<std::shared_ptr<SavedReport>> reports() const;
  void take_signals() noexcept;
  void run() noexcept;
  void save_all(Occasion::Kind kind, int signal);
  Clock::time_point save_at_intervals();
  bool quits_if_idle();

  // A Runtime::Change guards these three.
  std::vector<std::shared_ptr<SavedReport>> reports_;
  bool has_exit_handler_ = false;
  bool has_device_exit_handler_ = false;

  Lock starting_lock_;
  SignalHandlers signals_;
  std::atomic<bool> has_reports_{false};
  std::atomic<bool> needs_start_{false};
  std::atomic<bool> is_running_{false};
  std::atomic<std::uint32_t> wakings_{0};
  std::atomic<bool> save_is_requested_{false};
  std::atomic<int> ending_by_{not_ending};
  std::atomic<bool> has_ended_{false};
  std::atomic<bool> dies_of_signal_{false};
  std::atomic<bool> is_watched_rank_{false};
  std::array<std::atomic<const ThreadState*>, 8> stopped_threads_{};
};

}  // namespace laptime::detail
