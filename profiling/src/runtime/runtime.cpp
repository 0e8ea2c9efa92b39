#include "runtime/runtime.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include "engine/forks.hpp"
#include "model/caller_state.hpp"
#include "runtime/attached_copy.hpp"
#include "runtime/environment.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/this_thread.hpp"

namespace laptime::detail {
namespace {

std::uint32_t fork_count = 0;

void raise_to(std::atomic<std::uint64_t>& most, std::uint64_t value) noexcept {
  std::uint64_t known = most;
  while (known < value && !most.compare_exchange_weak(known, value)) {
  }
}

/// Gives the mask as it was.
sigset_t block_all_signals() noexcept {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  return before;
}

}  // namespace

Runtime::Change::Change() noexcept : mask_before_(block_all_signals()) { instance().lock_.lock(); }

Runtime::Change::~Change() {
  instance().lock_.unlock();
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

Runtime::Runtime() {
  if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0) {
    throw std::bad_alloc();
  }
}

Runtime& Runtime::instance() {
  static MadeOnce<Runtime> runtime;
  return runtime.get([] { return Runtime(); });
}

std::uint32_t Runtime::forks() noexcept { return fork_count; }

/// No recorder's lock is taken, since its thread may be stuck in the driver. The child does without
/// the recorders instead. Signals wait, because fork holds the locks of malloc, which a save needs.
void Runtime::before_fork() noexcept {
  const sigset_t mask = block_all_signals();
  instance().lock_.lock();
  instance().mask_before_fork_ = mask;
}

void Runtime::after_fork_in_parent() noexcept {
  const sigset_t mask = instance().mask_before_fork_;
  instance().lock_.unlock();
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

void Runtime::after_fork_in_child() noexcept {
  const KeptCallerState kept;
  Runtime& runtime = instance();
  runtime.lock_.unlock();
  ++fork_count;
  runtime.start_ = ProcessStart::now();
  runtime.start_in_ticks_.reset();
  new (&runtime.main_thread_time_) TimeInRegions;
  runtime.recording_threads_ = this_thread::is_registered() ? 1 : 0;
  runtime.most_threads_ = 1;
  if (!runtime.timeline_lock_.try_lock_within({std::chrono::steady_clock::now()})) {
    abandon(runtime.latest_timeline_);
  } else {
    runtime.timeline_lock_.unlock();
  }
  new (&runtime.timeline_lock_) Lock;
  markers::restart_in_child();
  environment::restart_in_child();
  runtime.saver_.restart_in_child();
  for (ProfilerState* profiler : runtime.profilers_) this_thread::restart_in_child(*profiler);
  pthread_sigmask(SIG_SETMASK, &runtime.mask_before_fork_, nullptr);
}

void Runtime::add(ProfilerState& profiler) {
  const Change change;
  profilers_.insert(&profiler);
}

void Runtime::remove(ProfilerState& profiler) noexcept {
  const Change change;
  profilers_.erase(&profiler);
}

void Runtime::note_timeline(const std::shared_ptr<ProfilerState>& profiler, bool keeps_timeline) {
  const std::lock_guard lock(timeline_lock_);
  if (keeps_timeline) {
    latest_timeline_ = profiler;
  } else if (latest_timeline_.lock() == profiler) {
    latest_timeline_.reset();
  }
  has_timeline_ = !latest_timeline_.expired();
}

std::shared_ptr<ProfilerState> Runtime::latest_timeline() {
  if (!has_timeline_) return nullptr;
  const std::lock_guard lock(timeline_lock_);
  return latest_timeline_.lock();
}

ThreadRole Runtime::role_of_this_thread() {
  host_clock::start();
  const Change change;
  if (!start_in_ticks_) {
    const double age_in_ticks = 1e6 * start_.age_ms() / host_clock::nanoseconds_per_tick();
    start_in_ticks_ = host_clock::now() - static_cast<Ticks>(age_in_ticks);
  }
  return {is_main_thread() ? &main_thread_time_ : nullptr, *start_in_ticks_, fork_count};
}

void Runtime::note_thread_began() noexcept { raise_to(most_threads_, ++recording_threads_); }

void Runtime::note_thread_ended() noexcept {
  if (--recording_threads_ == 0) saver_.wake();
}

void Runtime::count_threads() {
  const ProcessStatus status = ProcessStatus::of(getpid());
  raise_to(most_threads_,
           status.threads - std::min<std::uint64_t>(status.threads, saver_.is_running()));
}

void Runtime::describe_process(Profile& profile, const Launch& launch, const std::string& ended) {
  count_threads();
  RunInfo run;
  run.started = start_.text();
  run.program = program_name();
  run.pid = getpid();
  run.threads = most_threads_;
  run.ranks = launch.ranks;
  run.job = launch.job;
  run.peak_rss_bytes = peak_resident_bytes();
  run.ended = ended;
  const Ticks inside = main_thread_time_.total();
  run.wall_ms = start_.age_ms();
  const double inside_ms =
      inside > 0 ? 1e-6 * host_clock::nanoseconds_per_tick() * static_cast<double>(inside) : 0;
  run.outside_ms = std::max(run.wall_ms - inside_ms, 0.0);
  run.outside_estimated = main_thread_time_.estimated();
  for (ExecutorProfile& executor : profile.executors) {
    executor.hostname = hostname();
    executor.rank = launch.rank.value_or(0);
    executor.run = run;
  }
}

void Runtime::pin_library() noexcept {
  if (is_attached_copy || is_pinned_.exchange(true)) return;
  Dl_info symbol{};
  link_map* object = nullptr;
  if (dladdr1(&fork_count, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    return;
  // The program itself has no name there, and is never unloaded.
  if (*object->l_name != '\0') dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

}  // namespace laptime::detail
