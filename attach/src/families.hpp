#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace laptime::attach {

/// The kinds of call that are watched. `process` is the ways of leaving without exit().
enum class Family : std::uint8_t { blas, gpu, mpi, petsc, kokkos, ranges, process };

/// The words of `laptime run --without`, in the order of Family. `process` cannot be left out.
inline constexpr std::array<std::string_view, 6> family_names{"blas",  "gpu",    "mpi",
                                                              "petsc", "kokkos", "ranges"};

}  // namespace laptime::attach
