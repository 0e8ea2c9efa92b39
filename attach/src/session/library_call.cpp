#include "session/library_call.hpp"

#include <functional>

#include "session/kernels.hpp"

namespace laptime::attach::library_call {

__thread ThreadCalls this_thread{};

/// Stacks grow downwards, so a caller's Call lies above. One that an exception has left may do so
/// too, but deeper calls have then all but surely overwritten it.
bool encloses(const Call& call) noexcept {
  const Call* const outermost = this_thread.outermost;
  if (std::greater<>()(outermost, &call) && &outermost->slot == this_thread.slot) return true;
  abandon();
  warn(
      "A library call was left by an exception or a longjmp. It has no work, and its time runs "
      "until the thread's next call.");
  return false;
}

void end_on_lane(const Call& call, bool succeeded) noexcept {
  if (this_thread.outermost != &call) return;
  if (succeeded) started_profiler.load(std::memory_order_relaxed)->add_work(call.work);
  abandon();
  if (!succeeded || this_thread.enclosing_counters == 0) return;
  this_thread.flops_on_lanes += call.work.flops;
  static std::atomic<bool> has_warned{false};
  if (has_warned.load(std::memory_order_relaxed) || has_warned.exchange(true)) return;
  if (kernels::are_recorded()) return;
  warn(
      "GPU library calls ran inside PETSc's events or stages, which are timed on the host. Those "
      "that only queue work seem too fast, and their rates leave out the calls' work.");
}

}  // namespace laptime::attach::library_call
