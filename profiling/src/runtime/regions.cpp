// The regions of a named profiler, by the fast path or in full.

#include "runtime/regions.hpp"

#include <laptime/profiling/profiler.hpp>

#include "engine/fast_path.hpp"
#include "runtime/c_interface.hpp"
#include "runtime/this_thread.hpp"

namespace laptime {
namespace detail {
namespace {

[[gnu::noinline]] OpenRegion open_in_full(const std::shared_ptr<ProfilerState>& profiler,
                                          std::string_view name, Work work, RegionKind kind) {
  return announce_and_open(name, kind, [&](const Ticket& ticket) {
    Recorder& recorder = this_thread::recorder(profiler);
    // A thread that has merely come from another profiler need not take the full form.
    std::uint64_t token =
        ticket.on_close == nullptr
            ? recorder.open_quickly(name, NameEnds(name), work, kind, thread_state)
            : 0;
    if (token == 0) token = recorder.open(name, work, kind, ticket);
    return OpenRegion{&recorder, token};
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
  if (recorder != nullptr && recorder->push_unrecorded()) return;
  ++thread_state.unrecorded_pushes;
  // If this finds no region open, later pushes do not even come here.
  if (!is_reentered()) this_thread::innermost_recorder();
}

void pop_in_full(const std::shared_ptr<ProfilerState>& profiler) noexcept {
  const KeptErrno kept;
  Recorder* recorder = is_reentered() ? nullptr : this_thread::find_recorder(*profiler);
  if (recorder != nullptr && recorder->pop()) return;
  if (thread_state.unrecorded_pushes > 0) {
    --thread_state.unrecorded_pushes;
    return;
  }
  if (c_interface::has_skipped_calls()) return;
  try {
    if (!is_reentered() && profiler->is_enabled) this_thread::recorder(profiler).note_stray_pop();
  } catch (const std::bad_alloc&) {
    // Only a warning is lost.
  }
}

Recorder* recorder_for_work(const std::shared_ptr<ProfilerState>& profiler) noexcept try {
  if (is_reentered()) return nullptr;
  Recorder* known = this_thread::find_recorder(*profiler);
  return known != nullptr || !profiler->is_enabled ? known : &this_thread::recorder(profiler);
} catch (const std::bad_alloc&) {
  return nullptr;
}

void close_region(OpenRegion region, const ThreadState& thread) noexcept {
  if (!region.recorder->close_quickly(region.token, thread)) close_in_full(region);
}

}  // namespace detail

using detail::RegionKind;

detail::OpenRegion Profiler::open(std::string_view name, detail::NameEnds ends, Work work,
                                  detail::ThreadState& thread) {
  return detail::open_region(state_, name, ends, work, RegionKind::scoped, thread);
}

detail::OpenRegion Profiler::open_uncapturable(std::string_view name, detail::NameEnds ends,
                                               Work work, detail::ThreadState& thread) {
  return detail::open_region(state_, name, ends, work, RegionKind::uncapturable, thread);
}

void Profiler::push(std::string_view name, detail::NameEnds ends, Work work,
                    detail::ThreadState& thread) {
  detail::open_region(state_, name, ends, work, RegionKind::pushed, thread);
}

void Profiler::push_while_off() { detail::push_while_off(*state_); }

void Profiler::pop(detail::ThreadState& thread) noexcept {
  if (LAPTIME_LIKELY(thread.last_profiler == state_.get() &&
                     thread.last_recorder->pop_quickly(0, thread)))
    return;
  detail::pop_in_full(state_);
}

void Profiler::add_work(Work work, detail::ThreadState& thread) noexcept {
  if (thread.last_profiler == state_.get() &&
      thread.last_recorder->add_work_quickly(work, 0, thread))
    return;
  if (detail::Recorder* recorder = detail::recorder_for_work(state_))
    recorder->add_work(work, enabled());
}

void Profiler::add_count(std::string_view counter, double amount) noexcept {
  if (detail::Recorder* recorder = detail::recorder_for_work(state_))
    recorder->add_count(counter, amount, enabled());
}

}  // namespace laptime
