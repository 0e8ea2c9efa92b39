#pragma once

#include "model/caller_state.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/runtime.hpp"
#include "runtime/tracing/kernel_sums.hpp"

namespace laptime::detail {

/// Announces a region to the listeners, and has `open(ticket)` open it. Without memory the region
/// is left out, since the program must not fail for being profiled.
template <class Open>
OpenRegion announce_and_open(std::string_view name, RegionKind kind, Open open) {
  const KeptErrno kept;
  if (!is_reentered()) {
    const Ticket ticket = markers::anyone_listens() ? markers::push(name) : Ticket{};
    try {
      Runtime::instance().saver().note_recording();
      const OpenRegion opened = open(ticket);
      if ((ticket.sinks & markers::tracing_sink) != 0) kernel_sums::follow_thread(true);
      return opened;
    } catch (const std::bad_alloc&) {
      if (ticket.on_close != nullptr) ticket.on_close(ticket);
    }
  }
  if (kind == RegionKind::pushed) ++thread_state.unrecorded_pushes;
  return {};
}

/// Keeps pushes and pops paired while profiling is off.
void push_while_off(const ProfilerState& profiler);

void pop_in_full(const std::shared_ptr<ProfilerState>& profiler) noexcept;

/// This thread's recorder. If it has none, one is made only to take a warning, so only if the
/// profiler is on.
Recorder* recorder_for_work(const std::shared_ptr<ProfilerState>& profiler) noexcept;

}  // namespace laptime::detail
