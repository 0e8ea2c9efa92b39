#include "runtime/saving/saver.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <thread>
#include <utility>

#include "model/caller_state.hpp"
#include "runtime/attached_copy.hpp"
#include "runtime/runtime.hpp"
#include "runtime/saving/complain.hpp"
#include "runtime/saving/handler_exit.hpp"
#include "runtime/this_thread.hpp"

namespace laptime::detail {
namespace {

using namespace std::chrono_literals;

// Schedulers leave at least 10 s between SIGTERM and SIGKILL.
constexpr auto longest_wait_for_last_save = 4s;
constexpr auto longest_wait_for_lock = 500ms;

/// Sleeps until `word` differs from `seen` or `timeout` has passed. Unlike a condition variable, a
/// futex can be woken by a signal handler.
void wait_on(std::atomic<std::uint32_t>& word, std::uint32_t seen,
             std::chrono::nanoseconds timeout) {
  if (timeout <= 0s) return;
  const timespec relative{timeout / 1s, (timeout % 1s).count()};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, &relative, nullptr, 0);
}

/// The share of an interval before a rank's first save. Steps of the golden ratio spread any number
/// of ranks evenly, so that they do not all write at once.
double first_interval_share(int rank) {
  constexpr double golden_ratio = 1.6180339887498949;
  return 1 - std::fmod(rank * golden_ratio, 1.0);
}

/// A thread's stack is by default as large as `ulimit -s`, which jobs often set to gigabytes, and
/// it counts against a limit on address space. Throws std::system_error.
void start_thread(void* (*work)(void*), void* argument) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, std::size_t{8} << 20);
  pthread_t thread{};
  int error = pthread_create(&thread, &small, work, argument);
  // The program's thread-local variables must fit in it too.
  if (error == EINVAL) error = pthread_create(&thread, nullptr, work, argument);
  pthread_attr_destroy(&small);
  if (error != 0) throw std::system_error(error, std::generic_category());
  pthread_detach(thread);
}

}  // namespace

Patience Saver::patience() noexcept { return {Clock::now() + longest_wait_for_lock, is_stopped}; }

bool Saver::is_stopped(const ThreadState* thread) noexcept {
  const auto& stopped = Runtime::instance().saver().stopped_threads_;
  return thread != nullptr && std::find(stopped.begin(), stopped.end(), thread) != stopped.end();
}

void Saver::add(const std::shared_ptr<SavedReport>& report) {
  Runtime::instance().pin_library();
  report->claim_names();
  const Runtime::Change change;
  // Exit handlers and static objects end in reverse order of their making. This runs inside the
  // first profiler's constructor, so the handler comes after every static executor's destructor.
  if (!is_attached_copy && !std::exchange(has_exit_handler_, true) && std::atexit(at_exit) != 0) {
    throw std::bad_alloc();
  }
  reports_.push_back(report);
  has_reports_ = needs_start_ = true;
}

void Saver::remove(const SavedReport& report) noexcept {
  const std::lock_guard starting(starting_lock_);
  const Runtime::Change change;
  reports_.erase(std::remove_if(reports_.begin(), reports_.end(),
                                [&](const auto& one) { return one.get() == &report; }),
                 reports_.end());
  has_reports_ = !reports_.empty();
  if (is_running_) take_signals();
  wake();
}

std::vector<std::shared_ptr<SavedReport>> Saver::reports() const {
  const Runtime::Change change;
  return reports_;
}

void Saver::enlist(SavedReport& report, const std::shared_ptr<ProfilerState>& profiler) {
  this_thread::register_thread();
  report.enlist(profiler);
  if (profiler->is_asynchronous()) note_device();
}

void Saver::note_device() {
  const Runtime::Change change;
  if (has_reports_ && !has_device_exit_handler_)
    has_device_exit_handler_ = std::atexit(read_devices_at_exit) == 0;
}

void Saver::retire(ProfilerState& profiler) noexcept try {
  if (!has_reports_) return;
  for (const auto& report : reports()) report->retire(profiler);
} catch (const std::bad_alloc&) {
  // The profiler stays among the living, where its regions are still found.
}

/// Called inside a Runtime::Change.
void Saver::take_signals() noexcept {
  using Use = SignalHandlers::Use;
  std::array<Use, NSIG> uses{};
  for (const auto& report : reports_) {
    // The first process of a container ignores these by default, and raising one would not end it.
    if (!report->options().on_termination || getpid() == 1) continue;
    for (const int signal : termination_signals) {
      uses[static_cast<std::size_t>(signal)] = Use::save_and_die;
    }
  }
  for (const auto& report : reports_) {
    uses[static_cast<std::size_t>(report->options().signal)] = Use::save_and_carry_on;
  }
  for (int signal = 1; signal < NSIG; ++signal) {
    if (can_save_on(signal)) signals_.set(signal, uses[static_cast<std::size_t>(signal)]);
  }
}

bool Saver::start() noexcept {
  const KeptCallerState kept;
  const std::lock_guard starting(starting_lock_);
  if (!needs_start_.exchange(false)) return is_running_;
  try {
    this_thread::register_thread();
    for (const auto& report : reports()) report->claim_names();
    // Inside a change all signals are blocked, and a new thread inherits that.
    const Runtime::Change change;
    if (reports_.empty()) return false;
    if (!is_running_)
      start_thread([](void* saver) -> void* { return static_cast<Saver*>(saver)->run(), nullptr; },
                   this);
    is_running_ = true;
    take_signals();
    wake();
  } catch (const std::exception&) {
    complain("saving", "no thread could be started, so reports are saved only at a normal exit");
  }
  return is_running_;
}

void Saver::save_before_exec() noexcept try {
  if (is_reentered() || handler_exit::is_in_signal_handler()) return;
  for (const auto& report : reports())
    report->save({Occasion::Kind::request, "exit", false, false});
} catch (const std::bad_alloc&) {
  complain("saving", "there is not enough memory to save the report");
}

void Saver::wake() noexcept {
  const KeptErrno kept;
  ++wakings_;
  if (is_running_) syscall(SYS_futex, &wakings_, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
}

void Saver::request_save() noexcept {
  save_is_requested_ = true;
  wake();
}

void Saver::end_while_stopped(int signal) noexcept {
  if (signal != 0) dies_of_signal_ = true;
  const ThreadState* const own = this_thread::registered_state();
  for (std::atomic<const ThreadState*>& place : stopped_threads_) {
    const ThreadState* empty = nullptr;
    if (place.compare_exchange_strong(empty, own)) break;
  }
  int none = not_ending;
  ending_by_.compare_exchange_strong(none, signal);
  wake();
  const Clock::time_point deadline = Clock::now() + longest_wait_for_last_save;
  while (is_running_ && !has_ended_ && Clock::now() < deadline) std::this_thread::sleep_for(200us);
}

void Saver::wait_for_other_ranks() const noexcept {
  if (is_watched_rank_) std::this_thread::sleep_for(time_for_other_ranks);
}

void Saver::run() noexcept {
  const KeptCallerState no_traps;
  pthread_setname_np(pthread_self(), "laptime");
  for (;;) {
    const std::uint32_t seen = wakings_;
    Clock::time_point next = Clock::now() + 1s;
    try {
      if (const int signal = ending_by_; signal != not_ending && !has_ended_) {
        save_all(Occasion::Kind::end, signal);
        has_ended_ = true;
        handler_exit::end_process_if_stuck();
      }
      if (save_is_requested_.exchange(false)) save_all(Occasion::Kind::request, 0);
      if (quits_if_idle()) return;
      const Clock::time_point due = save_at_intervals();
      // Only threads that record say when they end. Without any, look each second for being the
      // last.
      next = Runtime::instance().has_recording_threads() ? due : std::min(due, next);
    } catch (const std::bad_alloc&) {
      // There may be memory a second from now.
    }
    wait_on(wakings_, seen, next - Clock::now());
  }
}

void Saver::save_all(Occasion::Kind kind, int signal) {
  Occasion occasion{kind, "running", false, true};
  if (kind == Occasion::Kind::end) occasion.ended = signal != 0 ? name_of_signal(signal) : "exit";
  for (const auto& report : reports()) {
    const AutosaveOptions& options = report->options();
    if (kind != Occasion::Kind::end || (signal != 0 ? options.on_termination : options.at_end)) {
      report->save(occasion);
      if (report->is_of_watched_rank()) is_watched_rank_ = true;
    } else {
      report->stop();
    }
  }
}

/// Gives the time of the next save.
Saver::Clock::time_point Saver::save_at_intervals() {
  Clock::time_point next = Clock::now() + 1h;
  for (const auto& report : reports()) {
    if (!report->saves_at_intervals()) continue;
    const auto interval = [seconds = report->options().interval_seconds](double share) {
      return std::chrono::duration_cast<Clock::duration>(
          std::chrono::duration<double>(share * seconds));
    };
    std::optional<Clock::time_point>& due = report->next_interval;
    if (!due) due = Clock::now() + interval(first_interval_share(report->rank()));
    if (*due <= Clock::now()) {
      report->save({Occasion::Kind::interval, "running", false, true});
      // Saves that take longer than the interval must not follow each other without a break.
      const Clock::time_point now = Clock::now();
      due = std::max(*due + interval(1), now + std::min(now - *due, interval(1)));
    }
    next = std::min(next, *due);
  }
  return next;
}

/// A program whose main thread has called pthread_exit ends with its last thread, which must not be
/// this one. It starts again if another thread records.
bool Saver::quits_if_idle() {
  const Runtime& runtime = Runtime::instance();
  const bool is_left_alone =
      !runtime.has_recording_threads() && ProcessStatus::of(getpid()).main_thread_has_ended;
  const Runtime::Change change;
  if (!reports_.empty() && (!is_left_alone || runtime.has_recording_threads())) return false;
  is_running_ = false;
  needs_start_ = !reports_.empty();
  return true;
}

void Saver::read_devices_at_exit() noexcept try {
  if (is_reentered() || handler_exit::is_in_signal_handler()) return;
  const KeptCallerState kept;
  for (const auto& report : Runtime::instance().saver().reports()) {
    if (report->options().at_end) report->read_devices(true);
  }
} catch (const std::bad_alloc&) {
  // The report says how many spans were not read.
}

void Saver::at_exit() noexcept {
  Saver& saver = Runtime::instance().saver();
  if (is_reentered() || handler_exit::is_in_signal_handler()) {
    if (saver.ending_by_ != 0) saver.end_while_stopped(0);  // Or it has waited already.
  } else if (!saver.dies_of_signal_) {
    try {
      this_thread::register_thread();
      for (const auto& report : saver.reports()) {
        if (report->options().at_end) {
          report->read_devices(true);
          report->save({Occasion::Kind::end, "exit", true, false});
        }
        report->stop();
      }
    } catch (const std::bad_alloc&) {
      complain("saving", "there is not enough memory to save the report");
    }
  }
  // Without laptime the signal would have ended the process by now, so it must not exit first.
  if (saver.dies_of_signal_) std::this_thread::sleep_for(2 * longest_wait_for_last_save);
}

void Saver::restart_in_child() noexcept {
  new (&starting_lock_) Lock;
  signals_.give_all_back();
  is_running_ = save_is_requested_ = has_ended_ = dies_of_signal_ = is_watched_rank_ = false;
  ending_by_ = not_ending;
  for (std::atomic<const ThreadState*>& place : stopped_threads_) place = nullptr;
  for (const auto& report : reports_) report->restart_in_child();
  NameClaim::restart_in_child();
  needs_start_ = !reports_.empty();
}

}  // namespace laptime::detail
