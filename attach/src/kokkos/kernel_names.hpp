#pragma once

#include <string_view>

namespace laptime::attach::kokkos {

/// Kokkos names a kernel without a label after the mangled type of its functor, then perhaps a
/// slash and that of its tag. This demangles those, and gives any other name back.
std::string_view readable_kernel_name(std::string_view name) noexcept;

}  // namespace laptime::attach::kokkos
