#pragma once

#include <cerrno>
#include <cfenv>

namespace laptime::detail {

/// Gives the measured program its errno back at the end of the scope.
class KeptErrno {
 public:
  KeptErrno() = default;
  KeptErrno(const KeptErrno&) = delete;
  KeptErrno& operator=(const KeptErrno&) = delete;
  ~KeptErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

/// The same for errno and the floating-point flags. Inside the scope, nothing traps.
class KeptCallerState {
 public:
  KeptCallerState() noexcept { std::feholdexcept(&floating_point_); }
  KeptCallerState(const KeptCallerState&) = delete;
  KeptCallerState& operator=(const KeptCallerState&) = delete;
  ~KeptCallerState() { std::fesetenv(&floating_point_); }

 private:
  KeptErrno errno_;
  std::fenv_t floating_point_{};
};

}  // namespace laptime::detail
