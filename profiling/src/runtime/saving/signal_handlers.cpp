#include "runtime/saving/signal_handlers.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <ctime>

#include "model/caller_state.hpp"
#include "model/text.hpp"
#include "runtime/runtime.hpp"
#include "runtime/this_thread.hpp"

namespace laptime::detail {
namespace {

struct NamedSignal {
  const char* name;
  int number;
};

// Left out are those that cannot be caught, and those that report a fault or a failed call.
constexpr std::array<NamedSignal, 13> named_signals{{{"SIGHUP", SIGHUP},
                                                     {"SIGINT", SIGINT},
                                                     {"SIGQUIT", SIGQUIT},
                                                     {"SIGUSR1", SIGUSR1},
                                                     {"SIGUSR2", SIGUSR2},
                                                     {"SIGALRM", SIGALRM},
                                                     {"SIGTERM", SIGTERM},
                                                     {"SIGCONT", SIGCONT},
                                                     {"SIGURG", SIGURG},
                                                     {"SIGXCPU", SIGXCPU},
                                                     {"SIGVTALRM", SIGVTALRM},
                                                     {"SIGPROF", SIGPROF},
                                                     {"SIGWINCH", SIGWINCH}}};

const NamedSignal* find_named(int signal) noexcept {
  const auto found = std::find_if(named_signals.begin(), named_signals.end(),
                                  [&](const NamedSignal& named) { return named.number == signal; });
  return found != named_signals.end() ? &*found : nullptr;
}

/// The handler blocks every signal but this one. No program has a reason to do so, and so copies
/// of this library know each other's handlers by it.
int signal_left_unblocked() noexcept { return SIGRTMAX - 7; }

bool has_handler(int signal, void (*handler)(int)) noexcept {
  struct sigaction current {};
  return sigaction(signal, nullptr, &current) == 0 && current.sa_handler == handler;
}

constexpr int most_postponements = 100;
std::atomic<int> postponements{0};

/// While a thread grows or clears one of the profiler's containers, its regions cannot be read, so
/// stopping it now would lose them all. This asks Linux to send the signal again in a millisecond,
/// and says whether it will. To the program, the signal merely comes that much later.
bool postpone_if_reshaping(int signal) noexcept {
  const ThreadState* const own = this_thread::registered_state();
  if (own == nullptr || own->reshaping == 0 || postponements++ >= most_postponements) return false;
  sigevent again{};
  again.sigev_notify = SIGEV_SIGNAL;
  again.sigev_signo = signal;
  itimerspec once{};
  once.it_value.tv_nsec = 1'000'000;
  int timer = 0;  // Never deleted, since the process is about to end.
  // The C library's timer_create() is not promised to be safe in a handler.
  return syscall(SYS_timer_create, CLOCK_MONOTONIC, &again, &timer) == 0 &&
         syscall(SYS_timer_settime, timer, 0, &once, nullptr) == 0;
}

/// Lets the earlier action have the signal, which ends the process.
[[noreturn]] void die_of(int signal, const struct sigaction& before) noexcept {
  sigaction(signal, &before, nullptr);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  // Another copy of the library may postpone the signal, but this thread will never go on. So use
  // up that copy's postponements, after which it saves what it can.
  for (int turn = 0; SignalHandlers::is_laptimes(before) && turn < most_postponements; ++turn) {
    raise(signal);
  }
  for (;;) {
    raise(signal);
    std::signal(signal, SIG_DFL);  // In case another thread has set a handler in the meantime.
  }
}

}  // namespace

bool can_save_on(int signal) noexcept {
  return find_named(signal) != nullptr || (signal >= SIGRTMIN && signal <= SIGRTMAX);
}

int signal_named(std::string_view text) {
  const std::string given = lower_case(text);
  for (const NamedSignal& named : named_signals) {
    if (given == lower_case(named.name) || "sig" + given == lower_case(named.name)) {
      return named.number;
    }
  }
  int number = 0;
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end && can_save_on(number) ? number : 0;
}

std::string name_of_signal(int signal) {
  const NamedSignal* named = find_named(signal);
  return named != nullptr ? named->name : "signal " + std::to_string(signal);
}

bool SignalHandlers::is_laptimes(const struct sigaction& action) noexcept {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN &&
         sigismember(&action.sa_mask, signal_left_unblocked()) == 0 &&
         sigismember(&action.sa_mask, signal_left_unblocked() + 1) == 1;
}

bool SignalHandlers::set(int signal, Use use) noexcept {
  Taken& taken = taken_[static_cast<std::size_t>(signal)];
  struct sigaction current {};
  if (sigaction(signal, nullptr, &current) != 0) return false;
  if (use == Use::none) {
    if (current.sa_handler == handle) sigaction(signal, &taken.before, nullptr);
    // A later handler may still chain to this one, so it stays in use.
    if (current.sa_handler == handle || current.sa_handler == SIG_DFL) taken.use = use;
    return true;
  }
  process_ = getpid();
  const bool is_free =
      current.sa_handler == SIG_DFL || (is_laptimes(current) && taken.use == Use::none);
  if (!is_free && taken.use == Use::none) return false;
  taken.use = use;
  if (!is_free || current.sa_handler == handle) return true;
  taken.before = current;
  struct sigaction action {};
  action.sa_handler = handle;
  action.sa_flags = SA_RESTART;
  sigfillset(&action.sa_mask);
  sigdelset(&action.sa_mask, signal_left_unblocked());
  return sigaction(signal, &action, nullptr) == 0;
}

void SignalHandlers::give_all_back() noexcept {
  for (int signal = 1; signal < NSIG; ++signal) {
    if (taken_[static_cast<std::size_t>(signal)].use != Use::none) set(signal, Use::none);
  }
}

void SignalHandlers::handle(int signal) {
  const KeptErrno kept;
  Saver& saver = Runtime::instance().saver();
  const Taken& taken = saver.signals().taken_[static_cast<std::size_t>(signal)];
  // A child of vfork shares this memory, but has no saving thread.
  const bool can_save = saver.signals().process_ == getpid() && taken.use != Use::none;
  const bool is_chained_to = !has_handler(signal, handle);
  if (is_chained_to || (can_save && taken.use == Use::save_and_carry_on)) {
    if (can_save) saver.request_save();
    if (is_laptimes(taken.before)) taken.before.sa_handler(signal);
    return;
  }
  if (can_save && postpone_if_reshaping(signal)) return;
  if (can_save) saver.end_while_stopped(signal);
  // Other copies of the library get the signal next, and must save before anyone waits.
  if (can_save && !is_laptimes(taken.before)) saver.wait_for_other_ranks();
  die_of(signal, taken.before);
}

}  // namespace laptime::detail
