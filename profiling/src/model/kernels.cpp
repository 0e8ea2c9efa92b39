#include "model/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <laptime/profiling/options.hpp>
#include <limits>

#include "model/figures.hpp"
#include "model/sections.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

std::string total_cell(const Region& region, double ms) {
  return format_total({ms, kernels_error_ms(region), region.kernels_incomplete});
}

}  // namespace

void add_launches(KernelTimes& sum, const KernelTimes& more) noexcept {
  if (more.calls == 0) return;
  const bool keeps_spread = has_spread(sum) && has_spread(more);
  const auto before = static_cast<double>(sum.calls);
  const auto added = static_cast<double>(more.calls);
  const double shift_ms = before > 0 ? mean_ms(more) - mean_ms(sum) : 0;
  const double squares = std::max(before - 1, 0.0) * sum.deviation_ms * sum.deviation_ms +
                         (added - 1) * more.deviation_ms * more.deviation_ms +
                         shift_ms * shift_ms * before * added / (before + added);
  sum.deviation_ms = std::sqrt(squares / std::max(before + added - 1, 1.0));
  sum.min_ms = before > 0 ? std::min(sum.min_ms, more.min_ms) : more.min_ms;
  sum.max_ms = std::max(sum.max_ms, more.max_ms);
  if (!keeps_spread) sum.deviation_ms = sum.min_ms = sum.max_ms = 0;
  sum.total_ms += more.total_ms;
  sum.calls += more.calls;
}

bool lists_kernel(const Region& region, std::string_view name) {
  return std::any_of(region.kernels.begin(), region.kernels.end(),
                     [&](const KernelTimes& kernel) { return kernel.name == name; });
}

KernelTimes& kernel_named(std::vector<KernelTimes>& kernels, std::string_view name) {
  const auto find = [&](std::string_view wanted) {
    return std::find_if(kernels.begin(), kernels.end(),
                        [&](const KernelTimes& kernel) { return kernel.name == wanted; });
  };
  auto known = find(name);
  if (known == kernels.end() && kernels.size() >= limits::kernels_per_region) {
    // In a sum, the entry for the others may come first. It must not take a name's place.
    const auto others = find(other_kernels);
    if (others == kernels.end() || kernels.size() > limits::kernels_per_region) {
      name = other_kernels;
      known = others;
    }
  }
  return known != kernels.end() ? *known : kernels.emplace_back(KernelTimes{std::string(name)});
}

void sort_longest_first(std::vector<KernelTimes>& kernels) {
  std::stable_sort(kernels.begin(), kernels.end(), [](const auto& left, const auto& right) {
    return left.total_ms > right.total_ms;
  });
}

std::vector<std::string> with_spread_cells(std::vector<std::string> cells,
                                           const KernelTimes& kernel) {
  for (const double ms : {kernel.deviation_ms, kernel.min_ms, kernel.max_ms}) {
    cells.push_back(kernel.calls > 1 && has_spread(kernel) ? format_duration(ms) : "");
  }
  return cells;
}

std::vector<std::string> launch_cells(const Region& region, const KernelTimes& kernel) {
  return with_spread_cells({std::to_string(kernel.calls), total_cell(region, kernel.total_ms),
                            kernel.calls > 1 ? format_duration(mean_ms(kernel)) : ""},
                           kernel);
}

double kernels_error_ms(const Region& region) noexcept {
  return region.kernels_incomplete ? std::numeric_limits<double>::infinity() : 0;
}

bool has_device_use(const Region& region) {
  return region.busy_ms > 0 && !is_timed_by_kernels(region);
}

std::vector<std::string> device_use_cells(const Region& region) {
  if (!region.idle_ms) return {total_cell(region, region.busy_ms), "-", "-"};
  return {format_duration(region.busy_ms), format_duration(*region.idle_ms),
          fmt::format("{:.1f}%", 100 * *region.idle_ms / (*region.idle_ms + region.busy_ms))};
}

}  // namespace laptime::detail
