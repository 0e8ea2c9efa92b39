#pragma once

#include <laptime/profiling/profile.hpp>

/// Sums of kernels' times.
namespace laptime::detail {

/// Adds all but the name.
void add_launches(KernelTimes& sum, const KernelTimes& more) noexcept;

inline KernelTimes one_launch(double ms) { return {{}, 1, ms, ms, ms, 0}; }

inline double mean_ms(const KernelTimes& kernel) noexcept {
  return kernel.calls > 0 ? kernel.total_ms / static_cast<double>(kernel.calls) : 0;
}

/// A file written by another program may have only calls and a total.
inline bool has_spread(const KernelTimes& kernel) noexcept {
  return kernel.max_ms > 0 || kernel.total_ms == 0;
}

/// Stands for the kernels past a region's limit on names. The order of launches decides which.
inline constexpr std::string_view other_kernels = "[other kernels]";

bool lists_kernel(const Region& region, std::string_view name);

/// The entry for `name`, which is added if need be. Past the limit it is one for all the others.
KernelTimes& kernel_named(std::vector<KernelTimes>& kernels, std::string_view name);

void sort_longest_first(std::vector<KernelTimes>& kernels);

/// Appends the standard deviation, minimum and maximum; empty where they would say nothing.
std::vector<std::string> with_spread_cells(std::vector<std::string> cells,
                                           const KernelTimes& kernel);

/// Calls, total, mean and spread.
std::vector<std::string> launch_cells(const Region& region, const KernelTimes& kernel);

/// How far the totals of the region's kernels may be off: not at all, or by any amount.
double kernels_error_ms(const Region& region) noexcept;

/// Whether the region has a busy time that is not simply its device time.
bool has_device_use(const Region& region);

/// Busy time, idle time and the idle share.
std::vector<std::string> device_use_cells(const Region& region);

}  // namespace laptime::detail
