#pragma once

#include <optional>
#include <string>

namespace laptime::detail {

std::string hostname();

/// The rank that an MPI launcher or Slurm gave this process.
std::optional<int> launcher_rank();

}  // namespace laptime::detail
