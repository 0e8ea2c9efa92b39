#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "gpu/stream_lanes.hpp"
#include "model/caller_state.hpp"
#include "process/routines.hpp"
#include "runtime/saving/handler_exit.hpp"
#include "runtime/saving/signal_handlers.hpp"
#include "session/library_call.hpp"

namespace laptime::attach {
namespace {

bool has_default_action(int signal) noexcept {
  struct sigaction action {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
}

/// Whether the process will die of a signal that this thread sends to it.
bool is_fatal(int signal) noexcept {
  for (const int harmless :
       {0, SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU}) {
    if (signal == harmless) return false;
  }
  // The first process of a container survives its own signals.
  if (getpid() == 1 || !has_default_action(signal)) return false;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  if (sigismember(&blocked, signal) == 0) return true;
  // A crash's handler sends its signal again, which stays blocked only until that handler returns.
  const bool is_crash = signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE ||
                        signal == SIGILL || signal == SIGABRT;
  return is_crash && detail::handler_exit::is_in_signal_handler();
}

void save_if_fatal(int signal) noexcept {
  const detail::KeptErrno kept;
  const bool dies = is_fatal(signal);
  // These may go to laptime's own handler, which saves but cannot ask the GPU.
  const auto& handled = detail::termination_signals;
  if (dies || std::find(handled.begin(), handled.end(), signal) != handled.end()) {
    gpu::read_before_leaving();
  }
  if (dies) save_before_ending(signal);
}

bool save_before_leaving(Call& call) noexcept {
  if (started_profiler == nullptr) return false;
  switch (static_cast<Leaving>(call.slot.routine.index)) {
    case Leaving::ends:
      gpu::read_before_leaving();
      save_before_ending(0);
      break;
    case Leaving::executes:
      gpu::read_before_leaving();
      save_before_exec();
      break;
    case Leaving::kills:
      if (const auto target = call.argument<pid_t>(0); target == getpid() || target == 0) {
        save_if_fatal(call.argument<int>(1));
      }
      break;
    case Leaving::raises:
      save_if_fatal(call.argument<int>(0));
      break;
    case Leaving::aborts:
      // The GPU is not asked, since the heap or its driver may be what has failed.
      if (has_default_action(SIGABRT)) save_before_ending(SIGABRT);
      break;
    case Leaving::jumps:
      library_call::note_jump();
      break;
  }
  return false;
}

}  // namespace

const Hooks process_hooks{save_before_leaving, nullptr};

}  // namespace laptime::attach
