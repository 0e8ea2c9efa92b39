#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <laptime/profiling/error.hpp>
#include <optional>
#include <string>
#include <vector>

#include "formats/descriptor.hpp"

namespace laptime::cli {

/// The command could not be started.
class CannotRun : public InputError {
 public:
  CannotRun(const std::string& program, int error);

  /// As from a shell: 127 if there is no such program, and else 126.
  int status() const noexcept { return status_; }

 private:
  int status_;
};

/// While one lives, the signals that are meant for a child wait to be passed on.
class HeldSignals {
 public:
  HeldSignals() noexcept;
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  const sigset_t& held() const noexcept { return held_; }

 private:
  sigset_t held_{};
  sigset_t before_{};
};

/// A process of ours, which is killed if it outlives this object or this program.
class OwnedProcess {
 public:
  /// The new process runs `body`, which must not return. Throws std::system_error.
  explicit OwnedProcess(const std::function<void()>& body);
  OwnedProcess(const OwnedProcess&) = delete;
  OwnedProcess& operator=(const OwnedProcess&) = delete;
  ~OwnedProcess();

  pid_t id() const noexcept { return id_; }

  /// What waitpid gives, once it has ended.
  std::optional<int> wait_status() noexcept;

 private:
  pid_t id_;
  std::optional<int> wait_status_;
};

/// A signal to a whole process group or job reaches the command by itself, and must not be passed
/// on too: many programs take a second SIGINT or SIGTERM as an order to stop at once. Nothing in a
/// signal says how it was sent, so an idle process beside this one tells whether it got it as well.
class SignalWitness {
 public:
  explicit SignalWitness(const std::vector<std::string>& command);
  bool has_received(int signal) noexcept;

 private:
  detail::OwnedDescriptor socket_;
  std::optional<OwnedProcess> process_;
};

/// The command, which gets this program's standard streams and the signals that are sent to it.
class Child {
 public:
  /// If `is_quiet`, its standard input and output are /dev/null. Throws CannotRun.
  Child(const std::vector<std::string>& command, const std::vector<std::string>& environment,
        bool is_quiet);

  /// Waits for its end or a signal, for at most `timeout`. Gives that signal, or 0.
  int wait(std::chrono::duration<double> timeout);

  std::optional<int> wait_status() noexcept { return process_->wait_status(); }

 private:
  HeldSignals signals_;
  SignalWitness witness_;
  std::optional<OwnedProcess> process_;
};

/// Beyond the standard streams. If the command closes one, the other end must find it closed.
void close_inherited_descriptors();

/// Ends this program as a process with this status ended, by the same signal if there was one.
[[noreturn]] void end_like(int wait_status) noexcept;

}  // namespace laptime::cli
