#include "model/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <laptime/profiling/options.hpp>

#include "model/figures.hpp"
#include "model/text.hpp"

namespace laptime::detail {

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

KernelTimes& kernel_named(std::vector<KernelTimes>& kernels, std::string_view name) {
  const auto find = [&] {
    return std::find_if(kernels.begin(), kernels.end(),
                        [&](const KernelTimes& kernel) { return kernel.name == name; });
  };
  auto known = find();
  if (known == kernels.end() && kernels.size() >= limits::kernels_per_region) {
    name = "[other kernels]";
    known = find();
  }
  return known != kernels.end() ? *known : kernels.emplace_back(KernelTimes{std::string(name)});
}

void sort_longest_first(std::vector<KernelTimes>& kernels) {
  std::stable_sort(kernels.begin(), kernels.end(), [](const auto& left, const auto& right) {
    return left.total_ms > right.total_ms;
  });
}

std::vector<std::string> launch_cells(const KernelTimes& kernel) {
  const auto spread = [&](double ms) {
    return kernel.calls > 1 && has_spread(kernel) ? format_duration(ms) : "";
  };
  return {std::to_string(kernel.calls),
          format_duration(kernel.total_ms),
          kernel.calls > 1 ? format_duration(mean_ms(kernel)) : "",
          spread(kernel.deviation_ms),
          spread(kernel.min_ms),
          spread(kernel.max_ms)};
}

bool has_device_use(const Region& region) {
  return region.busy_ms > 0 && !is_timed_by_kernels(region);
}

std::vector<std::string> device_use_cells(const Region& region) {
  if (!region.idle_ms) return {format_duration(region.busy_ms), "-", "-"};
  return {format_duration(region.busy_ms), format_duration(*region.idle_ms),
          fmt::format("{:.1f}%", 100 * *region.idle_ms / (*region.idle_ms + region.busy_ms))};
}

}  // namespace laptime::detail
