#pragma once

#include <laptime/profiling/profile.hpp>

/// Sums of kernels' times.
namespace laptime::detail {

/// Adds all but the name.
void add_launches(KernelTimes& sum, const KernelTimes& more) noexcept;

inline KernelTimes one_launch(double ms) { return {{}, 1, ms, ms, ms, 0}; }

/// The entry for `name`, which is added if need be. Past the limit it is one for all the others.
KernelTimes& kernel_named(std::vector<KernelTimes>& kernels, std::string_view name);

void sort_longest_first(std::vector<KernelTimes>& kernels);

}  // namespace laptime::detail
