#pragma once

#include <pthread.h>

#include <cerrno>
#include <csignal>

namespace laptime::detail {

/// While it lives, this thread's writes to a pipe with no reader fail rather than end the program.
/// The program's own handling of SIGPIPE is left as it is.
class PipeGuard {
 public:
  PipeGuard() noexcept {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    sigset_t pending;
    was_pending_ = sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE) == 1;
    pthread_sigmask(SIG_BLOCK, &pipe_, &mask_before_);
  }
  PipeGuard(const PipeGuard&) = delete;
  PipeGuard& operator=(const PipeGuard&) = delete;

  ~PipeGuard() {
    const int error = errno;
    const timespec no_wait{};
    if (!was_pending_) sigtimedwait(&pipe_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
    errno = error;
  }

 private:
  sigset_t pipe_{};
  sigset_t mask_before_{};
  bool was_pending_ = false;
};

}  // namespace laptime::detail
