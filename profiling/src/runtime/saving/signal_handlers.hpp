#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <string>
#include <string_view>

namespace laptime::detail {

/// The signals that end a job in good order, and on which reports are saved first.
inline constexpr std::array<int, 4> termination_signals{SIGTERM, SIGINT, SIGHUP, SIGXCPU};

/// Whether a handler of `signal` can save and let the program carry on.
bool can_save_on(int signal) noexcept;

/// The number of such a signal, from "USR1", "SIGUSR1" or "10"; 0 for any other text.
int signal_named(std::string_view text);

/// Such as "SIGTERM".
std::string name_of_signal(int signal);

/// The handlers that ask the saving thread for a save.
class SignalHandlers {
 public:
  enum class Use : std::uint8_t { none, save_and_carry_on, save_and_die };

  /// Whether `action` is the handler of some copy of this library.
  static bool is_laptimes(const struct sigaction& action) noexcept;

  /// Changes what is done on `signal`. False if the program handles or ignores it, which stays so.
  /// Use::none gives the signal back, unless the program has set a handler since.
  bool set(int signal, Use use) noexcept;

  void give_all_back() noexcept;

 private:
  struct Taken {
    std::atomic<Use> use{Use::none};
    struct sigaction before {};  ///< The default, or the handler of another copy of this library.
  };

  static void handle(int signal);

  std::array<Taken, NSIG> taken_;
  std::atomic<pid_t> process_{0};
};

}  // namespace laptime::detail
