#pragma once

#include <new>

#include "interposer/call.hpp"
#include "session/session.hpp"

/// Libraries call each other: CBLAS calls the Fortran BLAS, and LAPACK or cuSOLVER call both. Only
/// a thread's outermost library call is recorded, so that work counts once.
namespace laptime::attach::library_call {

struct ThreadCalls {
  /// The outermost call, or null. If a longjmp has left that, it points to dead stack.
  const Call* outermost;
  const Slot* slot;  ///< That of the outermost call.
  alignas(ScopedRegion) char region[sizeof(ScopedRegion)];
  /// Not 0 inside something that counts the flops of all calls within it, as a PETSc event does.
  int enclosing_counters;
  /// What calls on lanes have added within the innermost of those, which must not add it again.
  double flops_on_lanes;
};

extern __thread ThreadCalls this_thread;

/// Whether the thread's outermost call is still among the callers of `call`. If it is not, its
/// region is closed.
bool encloses(const Call& call) noexcept;

/// For a longjmp, which all but surely leaves the outermost call. Safe in a signal handler.
inline void note_jump() noexcept { this_thread.slot = nullptr; }

inline bool is_nested(const Call& call) noexcept {
  return this_thread.outermost != nullptr && encloses(call);
}

/// Opens the region of a call that is not nested, on a Profiler or a Lane. False without memory.
template <class Recorder>
bool begin(const Call& call, Recorder& recorder, std::string_view name) noexcept try {
  new (this_thread.region) ScopedRegion(recorder.region(name));
  this_thread.outermost = &call;
  this_thread.slot = &call.slot;
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

/// Closes the outermost call's region early, with no work. Its end() then does nothing.
inline void abandon() noexcept {
  if (this_thread.outermost == nullptr) return;
  this_thread.outermost = nullptr;
  std::launder(reinterpret_cast<ScopedRegion*>(this_thread.region))->~ScopedRegion();
}

/// Closes the region, with `call.work` if the call succeeded.
inline void end(const Call& call, bool succeeded) noexcept {
  if (this_thread.outermost != &call) return;
  if (succeeded && this_thread.enclosing_counters == 0) {
    started_profiler.load(std::memory_order_relaxed)->add_work(call.work);
  }
  abandon();
}

/// The same for a call on a lane. It keeps its work even inside something that counts flops, since
/// work on a lane goes into no rate of the host's regions.
void end_on_lane(const Call& call, bool succeeded) noexcept;

}  // namespace laptime::attach::library_call
