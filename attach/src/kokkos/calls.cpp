// Kokkos before 3.7 reads KOKKOS_PROFILE_LIBRARY, which `laptime run` does not set. So it is set
// here, for as long as Kokkos::initialize runs.

#include <algorithm>
#include <iterator>

#include "interposer/call.hpp"
#include "interposer/real_symbols.hpp"
#include "kokkos/routines.hpp"
#include "kokkos/tool_settings.hpp"
#include "model/caller_state.hpp"
#include "session/session.hpp"

namespace laptime::attach {
namespace kokkos {
namespace {

/// A script under `laptime run` may name a tool of its own in the old variable.
[[gnu::constructor]] void give_way_to_another_tool() {
  const char* const other = std::getenv(old_tool_variable);
  if (other != nullptr && names_laptime(tool_variable) &&
      std::strcmp(other, std::getenv(tool_variable)) != 0) {
    unsetenv(tool_variable);
  }
}

/// That overload of Kokkos::initialize came with the new variable.
bool reads_new_variable(const link_map& library) noexcept {
  return real_symbol(library, "_ZN6Kokkos10initializeERKNS_22InitializationSettingsE") != nullptr;
}

bool has_tool_flag(const Call& call) noexcept {
  if (static_cast<Initialize>(call.slot.routine.index) != Initialize::from_command_line)
    return false;
  const auto* const words = call.argument<char**>(1);
  return words != nullptr && std::any_of(words, words + *call.argument<int*>(0), is_tool_flag);
}

/// Loading a tool would replace them all.
bool has_own_callbacks(const link_map& library) noexcept {
  // Kokkos_Profiling_EventSet is padded to 275 pointers, of which the first are in use.
  struct Callbacks {
    void* used[32];
    void* padding[480];
  };
  const auto get =
      real_function<Callbacks()>(library, "_ZN6Kokkos5Tools12Experimental13get_callbacksEv");
  if (get == nullptr) return false;
  const Callbacks callbacks = get();
  return std::any_of(std::begin(callbacks.used), std::end(callbacks.used),
                     [](const void* callback) { return callback != nullptr; });
}

bool set_old_variable(Call& call) noexcept {
  const detail::KeptErrno kept;
  if (names_laptime(tool_variable) && has_own_callbacks(*call.slot.library)) {
    unsetenv(tool_variable);
    warn("The program's own Kokkos callbacks were kept, so laptime saw nothing of Kokkos.");
  }
  return names_laptime(tool_variable) && std::getenv(old_tool_variable) == nullptr &&
         !reads_new_variable(*call.slot.library) && !has_tool_flag(call) &&
         setenv(old_tool_variable, std::getenv(tool_variable), 0) == 0;
}

void unset_old_variable(Call& /*call*/, Word /*result*/) noexcept { unsetenv(old_tool_variable); }

}  // namespace
}  // namespace kokkos

const Hooks kokkos_hooks{kokkos::set_old_variable, kokkos::unset_old_variable};

}  // namespace laptime::attach
