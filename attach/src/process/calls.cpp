#include "interposer/call.hpp"
#include "process/routines.hpp"
#include "session/session.hpp"

namespace laptime::attach {
namespace {

bool save_before_leaving(Call& call) noexcept {
  if (static_cast<Leaving>(call.slot.routine.index) == Leaving::ends) {
    save_before_ending();
  } else {
    save_before_exec();
  }
  return false;
}

}  // namespace

const Hooks process_hooks{save_before_leaving, nullptr};

}  // namespace laptime::attach
