#include "runtime/c_interface.hpp"

#include "engine/fast_path.hpp"
#include "model/caller_state.hpp"
#include "runtime/listeners/markers.hpp"
#include "runtime/process_profiler.hpp"
#include "runtime/runtime.hpp"
#include "runtime/saving/handler_exit.hpp"
#include "runtime/symbols.hpp"
#include "runtime/this_thread.hpp"
#include "runtime/unowned_regions.hpp"

namespace laptime::detail::c_interface {
namespace {

std::atomic<bool> anyone_was_interested{false};
std::atomic<bool> calls_were_skipped{false};
std::atomic<int*> known_gate{nullptr};

RegionCalls::Thread calling_thread() noexcept {
  return {&thread_state.may_have_regions, &thread_state.last_token, &thread_state};
}

std::uint64_t innermost_token() noexcept {
  Recorder* recorder = is_reentered() ? nullptr : this_thread::innermost_recorder();
  return recorder != nullptr ? recorder->innermost().recorded : 0;
}

[[gnu::always_inline]] inline bool push_in_fast_path(std::string_view name, bool may_be_outermost,
                                                     ThreadState& thread) noexcept {
  return LAPTIME_LIKELY(thread.last_profiler != nullptr && !markers::anyone_listens()) &&
         thread.last_recorder->open_inside_quickly(name, NameEnds(name), RegionKind::pushed,
                                                   may_be_outermost, thread) != 0;
}

bool push_quickly(const char* name, std::size_t length, void* state) noexcept {
  return push_in_fast_path({name, length}, false, *static_cast<ThreadState*>(state));
}

[[gnu::noinline]] void push_in_full_nothrow(std::string_view name) noexcept try {
  push_unowned(name);
} catch (...) {
  // C and Fortran cannot take an exception. Only the region is lost.
}

bool pop_quickly(void* state) noexcept {
  const ThreadState& thread = *static_cast<const ThreadState*>(state);
  return thread.last_profiler != nullptr &&
         thread.last_recorder->pop_quickly(thread.innermost_from, thread);
}

void push(const char* name, std::size_t length) { push_unowned({name, length}); }

void add_amounts(double bytes, double flops) noexcept { laptime::add_work({bytes, flops}); }

void add_count(const char* name, std::size_t length, double amount) noexcept {
  laptime::count(std::string_view(name, length), amount);
}

void add_mark(const char* name, std::size_t length) { mark(std::string_view(name, length)); }

constexpr RegionCalls calls{calling_thread, innermost_token, push_quickly, pop_quickly, push,
                            pop_unowned,    add_amounts,     add_count,    add_mark};

}  // namespace

const RegionCalls& region_calls() noexcept { return calls; }

void offer_region_calls() noexcept {
  bool (*offer)(const RegionCalls*) = nullptr;
  if (!find_symbol(RTLD_DEFAULT, offer_function, offer)) {
    dlerror();  // The program must not find this failure there.
  } else if (offer(&calls)) {
    Runtime::instance().pin_library();
  }
}

void push_nothrow(std::string_view name, ThreadState& thread) noexcept {
  const bool process_profiler_is_on =
      (audience.load(std::memory_order_relaxed) & markers::process_profiler_sink) != 0;
  if (!LAPTIME_LIKELY(push_in_fast_path(name, process_profiler_is_on, thread)))
    push_in_full_nothrow(name);
}

void decide_gate(int& gate) noexcept try {
  if (is_reentered()) return;
  const KeptErrno kept;
  markers::look_for_listeners();
  process_profiler::if_enabled();
  // Either this thread sees the interest, or the interested one sees the gate.
  known_gate = &gate;
  const int decision = anyone_was_interested ? make_calls : skip_calls;
  if (decision == skip_calls) calls_were_skipped = true;
  __sync_bool_compare_and_swap(&gate, undecided, decision);
} catch (const std::bad_alloc&) {
  // The next call tries again.
}

void note_interest() noexcept {
  anyone_was_interested = true;
  if (int* gate = known_gate) __atomic_store_n(gate, make_calls, __ATOMIC_SEQ_CST);
}

bool has_skipped_calls() noexcept { return calls_were_skipped; }

void pop_retired() noexcept {
  const KeptErrno kept;
  if (!is_reentered()) this_thread::pop_orphaned_push();
}

void retire(Profiler& profiler) noexcept {
  if (is_reentered() || handler_exit::is_under_way()) return;
  const KeptCallerState kept;
  ProfilerState& state = *ProfilerAccess::state_of(profiler);
  profiler.disable();
  state.forget_stream();
  Runtime::instance().saver().retire(state);
  state.shut_down();
}

}  // namespace laptime::detail::c_interface
