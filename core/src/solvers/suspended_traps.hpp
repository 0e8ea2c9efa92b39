#pragma once

#include <cfenv>

#include "model/caller_state.hpp"

namespace laptime::detail {

/// As KeptCallerState, for a scope that also calls the program's own code.
class SuspendedTraps {
 public:
  SuspendedTraps() noexcept { std::feholdexcept(&callers_); }
  SuspendedTraps(const SuspendedTraps&) = delete;
  SuspendedTraps& operator=(const SuspendedTraps&) = delete;
  ~SuspendedTraps() { std::fesetenv(&callers_); }

  /// Runs `work` with the program's traps. Switching is slow, so it is skipped if there are none.
  template <class Callback>
  void call_back(const Callback& work) {
    if (has_traps_) std::fesetenv(&callers_);
    work();
    if (has_traps_) std::feholdexcept(&callers_);
  }

 private:
  KeptErrno errno_;
#ifdef __GLIBC__
  bool has_traps_ = fegetexcept() != 0;
#else
  bool has_traps_ = true;
#endif
  std::fenv_t callers_{};
};

}  // namespace laptime::detail
