// The calls that name no profiler. They go to whichever has the thread's innermost region, or else
// to the process profiler, or else to the listeners alone.

#include "runtime/unowned_regions.hpp"

#include "engine/fast_path.hpp"
#include "runtime/process_profiler.hpp"
#include "runtime/regions.hpp"
#include "runtime/this_thread.hpp"

namespace laptime {
namespace detail {
namespace {

/// Null if it is off, or finds no memory to start in.
const std::shared_ptr<ProfilerState>* enabled_process_profiler() noexcept try {
  const Profiler* process = process_profiler::if_enabled();
  return process != nullptr ? &ProfilerAccess::state_of(*process) : nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

[[gnu::noinline]] OpenRegion open_unowned_in_full(std::string_view name, RegionKind kind) {
  const KeptErrno kept;
  if (!is_reentered()) {
    if (Recorder* recorder = this_thread::innermost_recorder()) {
      return announce_and_open(name, kind, [&](const Ticket& ticket) {
        return OpenRegion{recorder, recorder->open_inside(name, kind, ticket)};
      });
    }
    if (const std::shared_ptr<ProfilerState>* process = enabled_process_profiler()) {
      return announce_and_open(name, kind, [&](const Ticket& ticket) {
        // A listener's callback may have opened a region since, which would not be outermost.
        const bool nothing_is_open = this_thread::innermost_recorder() == nullptr;
        Recorder& recorder = this_thread::recorder(*process);
        if (nothing_is_open) thread_state.innermost_from = 0;
        return OpenRegion{&recorder, recorder.open(name, {}, kind, ticket)};
      });
    }
    markers::look_for_listeners();
    if (markers::anyone_listens()) {
      return announce_and_open(name, kind, [&](const Ticket& ticket) {
        Recorder& recorder = this_thread::unowned_recorder();
        return OpenRegion{&recorder, recorder.open_unrecorded(kind, ticket)};
      });
    }
  }
  if (kind == RegionKind::pushed) ++thread_state.unrecorded_pushes;
  return {};
}

[[gnu::always_inline]] inline OpenRegion open_unowned(std::string_view name, NameEnds ends,
                                                      RegionKind kind, ThreadState& thread) {
  const std::uint8_t wanting = audience.load(std::memory_order_relaxed);
  if (LAPTIME_LIKELY(thread.last_profiler != nullptr && (wanting & markers::all_listeners) == 0)) {
    Recorder* recorder = thread.last_recorder;
    const bool process_profiler_is_on = (wanting & markers::process_profiler_sink) != 0;
    const std::uint64_t token =
        recorder->open_inside_quickly(name, ends, kind, process_profiler_is_on, thread);
    if (LAPTIME_LIKELY(token != 0)) return {recorder, token};
  }
  return open_unowned_in_full(name, kind);
}

/// Outside any region it is the process profiler's, which warns of the call.
Recorder* recorder_for_unowned_work() noexcept {
  if (is_reentered()) return nullptr;
  if (Recorder* recorder = this_thread::innermost_recorder()) return recorder;
  markers::look_for_listeners();
  const std::shared_ptr<ProfilerState>* process = enabled_process_profiler();
  return process != nullptr ? recorder_for_work(*process) : nullptr;
}

[[gnu::noinline]] void pop_unowned_in_full() noexcept {
  const KeptErrno kept;
  if (!is_reentered()) {
    if (this_thread::pop_orphaned_push()) return;
    if (Recorder* recorder = this_thread::innermost_recorder()) {
      if (!recorder->pop()) recorder->note_stray_pop();
      return;
    }
    Recorder* unowned = this_thread::find_unowned_recorder();
    if (unowned != nullptr && unowned->pop()) return;
    if (const std::shared_ptr<ProfilerState>* process = enabled_process_profiler())
      return pop_in_full(*process);
  }
  if (thread_state.unrecorded_pushes > 0) --thread_state.unrecorded_pushes;
}

}  // namespace

OpenRegion open_unowned_region(std::string_view name, NameEnds ends, ThreadState& thread) {
  return open_unowned(name, ends, RegionKind::scoped, thread);
}

void push_unowned_region(std::string_view name, ThreadState& thread) {
  open_unowned(name, NameEnds(name), RegionKind::pushed, thread);
}

void pop_unowned_region(ThreadState& thread) noexcept {
  if (LAPTIME_LIKELY(thread.last_profiler != nullptr &&
                     thread.last_recorder->pop_quickly(thread.innermost_from, thread)))
    return;
  pop_unowned_in_full();
}

void add_unowned_work(Work work, ThreadState& thread) noexcept {
  if (thread.last_profiler != nullptr &&
      thread.last_recorder->add_work_quickly(work, thread.innermost_from, thread))
    return;
  const KeptErrno kept;
  if (Recorder* recorder = recorder_for_unowned_work()) recorder->add_work(work, true);
}

void add_unowned_count(std::string_view counter, double amount) noexcept {
  const KeptErrno kept;
  if (Recorder* recorder = recorder_for_unowned_work()) recorder->add_count(counter, amount, true);
}

}  // namespace detail

void mark(RegionName name) try {
  using namespace detail;
  if (is_reentered()) return;
  const KeptErrno kept;
  Runtime& runtime = Runtime::instance();
  if (markers::anyone_listens()) markers::mark(name.text());
  Recorder* innermost = this_thread::innermost_recorder();
  if (innermost != nullptr && innermost->add_mark(name.text())) return;
  std::shared_ptr<ProfilerState> latest = runtime.latest_timeline();
  if (latest == nullptr && process_profiler::if_enabled() != nullptr)
    latest = runtime.latest_timeline();
  if (latest == nullptr) return;
  runtime.saver().note_recording();
  this_thread::recorder(latest).add_mark(name.text());
} catch (const std::bad_alloc&) {
  // Only the mark is lost.
}

}  // namespace laptime
