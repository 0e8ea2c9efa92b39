#include "session/library_call.hpp"

#include <functional>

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

}  // namespace laptime::attach::library_call
