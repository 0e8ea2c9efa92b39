#pragma once

#include <cstdint>

namespace laptime::attach::kokkos {

/// The overloads of Kokkos::initialize before 3.7.
enum class Initialize : std::uint16_t { from_command_line, from_struct };

}  // namespace laptime::attach::kokkos
