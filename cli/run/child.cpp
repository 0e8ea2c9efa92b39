#include "run/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "signals.hpp"

namespace laptime::cli {
namespace {

using detail::OwnedDescriptor;

std::array<OwnedDescriptor, 2> connected_pair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  return {OwnedDescriptor(ends[0]), OwnedDescriptor(ends[1])};
}

bool send_number(const OwnedDescriptor& to, int number) noexcept {
  return send(to.number(), &number, sizeof number, MSG_NOSIGNAL) == sizeof number;
}

/// 0 once the other end has been closed.
int receive_number(const OwnedDescriptor& from) noexcept {
  int number = 0;
  return recv(from.number(), &number, sizeof number, MSG_WAITALL) == sizeof number ? number : 0;
}

sigset_t only(int signal) noexcept {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

std::vector<char*> as_c_array(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

/// `pkill -f` must pick the witness exactly when it picks the command. Otherwise a signal to
/// laptime alone would look like one to the whole job, or the other way round.
void look_like(const std::vector<std::string>& command) {
  std::string own;
  std::getline(std::ifstream("/proc/self/cmdline"), own, '\xff');
  std::string shown = fmt::format("{}", fmt::join(command, " "));
  shown.resize(std::min(shown.size(), own.size() - 1));
  shown.resize(own.size());
  shown.copy(program_invocation_name, shown.size());
  prctl(PR_SET_NAME, "signal witness");
}

}  // namespace

CannotRun::CannotRun(const std::string& program, int error)
    : InputError(fmt::format("cannot run {}: {}", program, std::generic_category().message(error))),
      status_(error == ENOENT ? 127 : 126) {}

HeldSignals::HeldSignals() noexcept {
  sigfillset(&held_);
  // These stop and continue this program together with the command, or are about its own faults.
  for (const int signal :
       {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGPIPE, SIGXFSZ, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigdelset(&held_, signal);
  }
  pthread_sigmask(SIG_BLOCK, &held_, &before_);
}

HeldSignals::~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

OwnedProcess::OwnedProcess(const std::function<void()>& body) {
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == parent) body();
  _exit(EXIT_FAILURE);
}

OwnedProcess::~OwnedProcess() {
  if (wait_status_) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<int> OwnedProcess::wait_status() noexcept {
  int status = 0;
  if (!wait_status_ && waitpid(id_, &status, WNOHANG) == id_) wait_status_ = status;
  return wait_status_;
}

SignalWitness::SignalWitness(const std::vector<std::string>& command) {
  std::array<OwnedDescriptor, 2> ends = connected_pair();
  process_.emplace([&] {
    look_like(command);
    close_inherited_descriptors();
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
      if (stream != ends[1].number()) close(stream);
    }
    while (const int signal = receive_number(ends[1])) {
      // A scheduler signals a job's processes one after the other.
      constexpr timespec patience{0, 50'000'000};
      const sigset_t asked = only(signal);
      send_number(ends[1], sigtimedwait(&asked, nullptr, &patience));
    }
  });
  socket_ = std::move(ends[0]);
}

bool SignalWitness::has_received(int signal) noexcept {
  return send_number(socket_, signal) && receive_number(socket_) == signal;
}

Child::Child(const std::vector<std::string>& command, const std::vector<std::string>& environment,
             bool is_quiet)
    : witness_(command) {
  const std::vector<char*> words = as_c_array(command);
  const std::vector<char*> variables = as_c_array(environment);
  std::array<OwnedDescriptor, 2> errors = connected_pair();
  process_.emplace([&] {
    restore_inherited_signals();
    if (is_quiet) {
      const OwnedDescriptor nothing(open("/dev/null", O_RDWR));
      dup2(nothing.number(), STDIN_FILENO);
      dup2(nothing.number(), STDOUT_FILENO);
    }
    execvpe(words[0], words.data(), variables.data());
    send_number(errors[1], errno);
  });
  errors[1] = OwnedDescriptor();
  if (const int error = receive_number(errors[0])) throw CannotRun(command[0], error);
}

int Child::wait(std::chrono::duration<double> timeout) {
  const auto nanoseconds = std::chrono::duration_cast<std::chrono::nanoseconds>(timeout).count();
  const timespec span{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  siginfo_t sent{};
  const int signal = sigtimedwait(&signals_.held(), &sent, &span);
  if (signal <= 0 || signal == SIGCHLD || wait_status()) return 0;
  const bool has_it_already = witness_.has_received(signal) && getpgid(process_->id()) == getpgrp();
  // What the command sends to its parent is meant for ours.
  if (!has_it_already) kill(sent.si_pid == process_->id() ? getppid() : process_->id(), signal);
  return signal;
}

void close_inherited_descriptors() {
  std::error_code without_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", without_proc)) {
    // This program's own are all marked to close on exec.
    const int number = std::stoi(entry.path().filename());
    if (number > STDERR_FILENO && fcntl(number, F_GETFD) == 0) close(number);
  }
}

void end_like(int wait_status) noexcept {
  if (!WIFSIGNALED(wait_status)) _exit(WEXITSTATUS(wait_status));
  const int signal = WTERMSIG(wait_status);
  const sigset_t fatal = only(signal);
  prctl(PR_SET_DUMPABLE, 0);  // A core of this program would replace the command's.
  std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &fatal, nullptr);
  raise(signal);
  _exit(128 + signal);  // The first process of a container survives its own signals.
}

}  // namespace laptime::cli
