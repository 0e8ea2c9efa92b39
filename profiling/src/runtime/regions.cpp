// Where each region goes: to which recorder, by the fast path or in full, and to which listeners.

#include <laptime/profiling/profiler.hpp>

#include "engine/fast_path.hpp"
#include "model/caller_state.hpp"
#include "runtime/environment.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/regions.hpp"
#include "runtime/runtime.hpp"
#include "runtime/this_thread.hpp"

namespace laptime {
namespace detail {
namespace {

[[gnu::noinline]] OpenRegion open_in_full(const std::shared_ptr<ProfilerState>& profiler,
                                          std::string_view name, Work work, RegionKind kind) {
  return announce_and_open(name, kind, [&](const Ticket& ticket) {
    Recorder& recorder = this_thread::recorder(profiler);
    return OpenRegion{&recorder, recorder.open(name, work, kind, ticket)};
  });
}

[[gnu::always_inline]] inline OpenRegion open_region(const std::shared_ptr<ProfilerState>& profiler,
                                                     std::string_view name, NameEnds ends,
                                                     Work work, RegionKind kind,
                                                     ThreadState& thread) {
  if (LAPTIME_LIKELY(thread.last_profiler == profiler.get() && !markers::anyone_listens())) {
    Recorder* recorder = thread.last_recorder;
    const std::uint64_t token = recorder->open_quickly(name, ends, work, kind, thread);
    if (LAPTIME_LIKELY(token != 0)) return {recorder, token};
  }
  return open_in_full(profiler, name, work, kind);
}

[[gnu::noinline]] void close_in_full(OpenRegion region) noexcept {
  // A region that another thread opened before a fork belongs to the parent.
  if (is_reentered() || region.recorder->role().forks != Runtime::forks()) return;
  const KeptErrno kept;
  region.recorder->close(region.token);
}

}  // namespace

void push_while_off(const ProfilerState& profiler) {
  Recorder* recorder = is_reentered() ? nullptr : this_thread::find_recorder(profiler);
  if (recorder == nullptr || !recorder->push_unrecorded()) ++thread_state.unrecorded_pushes;
}

void pop_in_full(const std::shared_ptr<ProfilerState>& profiler) noexcept {
  const KeptErrno kept;
  Recorder* recorder = is_reentered() ? nullptr : this_thread::find_recorder(*profiler);
  if (recorder != nullptr && recorder->pop()) return;
  if (thread_state.unrecorded_pushes > 0) {
    --thread_state.unrecorded_pushes;
    return;
  }
  try {
    if (!is_reentered() && profiler->is_enabled) this_thread::recorder(profiler).note_stray_pop();
  } catch (const std::bad_alloc&) {
    // Only a warning is lost.
  }
}

OpenRegion open_unowned_region(std::string_view name) {
  if (is_reentered()) return {};
  if (Recorder* recorder = this_thread::innermost_recorder()) {
    return announce_and_open(name, RegionKind::scoped, [&](const Ticket& ticket) {
      return OpenRegion{recorder, recorder->open_inside(name, RegionKind::scoped, ticket)};
    });
  }
  if (Profiler* process = environment::process_profiler()) {
    return process->open(name, NameEnds(name), {}, thread_state);
  }
  if (!markers::anyone_listens()) return {};
  return announce_and_open(name, RegionKind::scoped, [](const Ticket& ticket) {
    Recorder& recorder = this_thread::unowned_recorder();
    return OpenRegion{&recorder, recorder.open_unrecorded(ticket)};
  });
}

void close_region(OpenRegion region, const ThreadState& thread) noexcept {
  if (!region.recorder->close_quickly(region.token, thread)) close_in_full(region);
}

}  // namespace detail

using detail::RegionKind;
namespace this_thread = detail::this_thread;

detail::OpenRegion Profiler::open(std::string_view name, detail::NameEnds ends, Work work,
                                  detail::ThreadState& thread) {
  return detail::open_region(state_, name, ends, work, RegionKind::scoped, thread);
}

detail::OpenRegion Profiler::open_uncapturable(std::string_view name, detail::NameEnds ends,
                                               Work work, detail::ThreadState& thread) {
  return detail::open_region(state_, name, ends, work, RegionKind::uncapturable, thread);
}

void Profiler::push(std::string_view name, Work work) {
  if (enabled()) {
    detail::open_region(state_, name, detail::NameEnds(name), work, RegionKind::pushed,
                        detail::thread_state);
  } else {
    detail::push_while_off(*state_);
  }
}

void Profiler::pop() noexcept { detail::pop_in_full(state_); }

void mark(RegionName name) try {
  if (detail::is_reentered()) return;
  const detail::KeptErrno kept;
  detail::Runtime& runtime = detail::Runtime::instance();
  if (detail::markers::anyone_listens()) detail::markers::mark(name.text());
  detail::Recorder* innermost = this_thread::innermost_recorder();
  if (innermost != nullptr && innermost->add_mark(name.text())) return;
  std::shared_ptr<detail::ProfilerState> latest = runtime.latest_timeline();
  if (latest == nullptr && detail::environment::process_profiler() != nullptr) {
    latest = runtime.latest_timeline();
  }
  if (latest == nullptr) return;
  runtime.saver().note_recording();
  this_thread::recorder(latest).add_mark(name.text());
} catch (const std::bad_alloc&) {
  // Only the mark is lost.
}

}  // namespace laptime
