#include "signals.hpp"

#include <array>

namespace laptime::cli {
namespace {

struct Inherited {
  int signal;
  void (*handler)(int);
};

volatile std::sig_atomic_t reader_left = 0;
std::array<Inherited, 3> inherited_handlers;
sigset_t inherited_mask;

Inherited replace(int signal, void (*handler)(int)) noexcept {
  return {signal, std::signal(signal, handler)};
}

}  // namespace

void set_up_signals() noexcept {
  sigprocmask(SIG_BLOCK, nullptr, &inherited_mask);
  // With SIGCHLD ignored, a child would leave no exit status.
  inherited_handlers = {replace(SIGPIPE, [](int) { reader_left = 1; }), replace(SIGXFSZ, SIG_IGN),
                        replace(SIGCHLD, SIG_DFL)};
}

bool has_reader_left() noexcept { return reader_left != 0; }

void restore_inherited_signals() noexcept {
  for (const Inherited& inherited : inherited_handlers)
    std::signal(inherited.signal, inherited.handler);
  sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
}

}  // namespace laptime::cli
