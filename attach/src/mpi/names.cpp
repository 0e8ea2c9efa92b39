#include "interposer/wanted.hpp"
#include "mpi/routines.hpp"

namespace laptime::attach {

void list_mpi_names(WantedNames& names) noexcept {
  std::uint16_t index = 0;
  for (const std::string_view routine : mpi::routines) {
    const Wanted wanted{{Family::mpi, index++, 0}};
    // Open MPI's Fortran bindings call the PMPI_ names. Those in _c take large counts.
    for (const char* prefix : {"", "P"}) {
      for (const char* ending : {"", "_c"}) names.add({prefix, routine, ending}, wanted);
    }
  }
}

}  // namespace laptime::attach
