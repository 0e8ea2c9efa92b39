#pragma once

#include <cstddef>
#include <string_view>
#include <utility>

#include "gpu_runtime/runtime.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

/// The runtimes report the L2 cache, but many AMD devices have a far larger Infinity Cache behind
/// it. Where the models of one architecture differ, the largest counts: too small a figure would
/// let the bandwidth probe run inside the cache.
inline std::size_t last_level_cache_bytes(const DeviceProperties& properties) noexcept {
#if defined(LAPTIME_VENDOR_HIP)
  constexpr std::pair<std::string_view, std::size_t> infinity_cache_mebibytes[] = {
      {"gfx940", 256}, {"gfx941", 256}, {"gfx942", 256}, {"gfx950", 256}, {"gfx1030", 128},
      {"gfx1031", 96}, {"gfx1032", 32}, {"gfx1034", 16}, {"gfx1100", 96}, {"gfx1101", 64},
      {"gfx1102", 32}, {"gfx1151", 32}, {"gfx1200", 32}, {"gfx1201", 64}};
  const std::string_view with_features = properties.gcnArchName;  // Like "gfx942:sramecc+:xnack-".
  for (const auto& [architecture, mebibytes] : infinity_cache_mebibytes) {
    if (architecture == with_features.substr(0, with_features.find(':'))) return mebibytes << 20;
  }
#endif
  return static_cast<std::size_t>(properties.l2CacheSize);
}

}  // namespace laptime::detail::LAPTIME_VENDOR
