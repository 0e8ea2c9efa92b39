#include "interposer/wanted.hpp"
#include "kokkos/routines.hpp"

namespace laptime::attach {

void list_kokkos_names(WantedNames& names) noexcept {
  const auto add = [&](const char* name, kokkos::Initialize overload) {
    names.add({name}, {{Family::kokkos, static_cast<std::uint16_t>(overload), 0}});
  };
  add("_ZN6Kokkos10initializeERiPPc", kokkos::Initialize::from_command_line);
  add("_ZN6Kokkos10initializeENS_13InitArgumentsE", kokkos::Initialize::from_struct);
  add("_ZN6Kokkos10initializeERKNS_13InitArgumentsE", kokkos::Initialize::from_struct);
}

}  // namespace laptime::attach
