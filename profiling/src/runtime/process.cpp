#include "runtime/process.hpp"

#include <sys/utsname.h>

#include <charconv>
#include <cstdlib>
#include <cstring>

namespace laptime::detail {

std::string hostname() {
  utsname system{};
  return uname(&system) == 0 ? system.nodename : "";
}

std::optional<int> launcher_rank() {
  // Slurm comes last: under mpirun in a batch job, every rank inherits one SLURM_PROCID.
  for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK",
                           "PALS_RANKID", "FLUX_TASK_RANK", "SLURM_PROCID"}) {
    const char* text = std::getenv(name);
    if (text == nullptr) continue;
    int rank = -1;
    std::from_chars(text, text + std::strlen(text), rank);
    if (rank >= 0) return rank;
  }
  return std::nullopt;
}

}  // namespace laptime::detail
