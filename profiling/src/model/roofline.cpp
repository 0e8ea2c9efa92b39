#include "model/roofline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

using Limit = Rates::Limit;

// A region this near one limit is bound by it, whatever the others are.
constexpr double conclusive_share = 0.6;
// In flops for each byte. Below this, practically every processor is bound by its bandwidth.
constexpr double dense_intensity = 2;

struct Roof {
  Limit limit = Limit::unknown;
  double rate = 0;
  double peak = 0;

  double share() const { return peak > 0 ? rate / peak : 0; }
};

Roof bandwidth_roof(Rates& rates, const DataUse& data, const HardwareLimits& hardware) {
  const Roof memory{Limit::memory, rates.gbs, hardware.bandwidth_gbs};
  if (memory.share() <= 0) return {};
  const bool beats_memory = memory.share() > highest_credible_share;
  rates.may_fit_cache = (beats_memory ? data.footprint : data.surrounding) <= hardware.cache_bytes;
  // Data that would fit may still be new in every call. Only the rate shows that it was cached.
  const bool is_cached = rates.may_fit_cache && beats_memory;
  return is_cached ? Roof{Limit::cache, rates.gbs, hardware.cache_gbs} : memory;
}

Roof arithmetic_roof(const Rates& rates, const ArithmeticPeaks& peaks) {
  if (rates.precision == "fp64") return {Limit::fp64, rates.gflops, peaks.fp64};
  if (rates.precision == "fp32") return {Limit::fp32, rates.gflops, peaks.fp32};
  return {};
}

/// Whether a limit that is not known could well be nearer than the nearest known one.
bool is_in_doubt(const Rates& rates, const HardwareLimits& hardware, const Roof& nearest) {
  if (nearest.share() >= conclusive_share) return false;
  const bool is_dense = rates.gflops > dense_intensity * rates.gbs;
  if (nearest.limit == Limit::fp64 || nearest.limit == Limit::fp32) {
    return hardware.bandwidth_gbs <= 0 && !is_dense;
  }
  if (arithmetic_roof(rates, hardware.gflops).peak > 0) return false;
  if (hardware.gflops.fp64 <= 0) return is_dense;
  return rates.gflops / hardware.gflops.fp64 > nearest.share();
}

std::string with_unit(const Rates& rates, double amount) {
  return format_number(amount) + (rates.is_set_against_arithmetic() ? " GFLOP/s" : " GB/s");
}

}  // namespace

void set_limit(Rates& rates, const DataUse& data, const HardwareLimits& hardware) {
  const bool mostly_crosses_link = 2 * data.link_gbs > rates.gbs;
  if (mostly_crosses_link && hardware.link_gbs <= 0) return;
  Roof nearest = data.link_gbs < rates.gbs ? bandwidth_roof(rates, data, hardware) : Roof{};
  for (const Roof& roof : {Roof{Limit::link, data.link_gbs, hardware.link_gbs},
                           arithmetic_roof(rates, hardware.gflops)}) {
    const bool lacks_peak = nearest.limit == Limit::cache && nearest.peak <= 0;
    if (roof.share() > (lacks_peak ? conclusive_share : nearest.share())) nearest = roof;
  }
  if (nearest.peak > 0 && is_in_doubt(rates, hardware, nearest)) nearest = {};
  rates.limit = nearest.limit;
  rates.peak = nearest.peak;
  rates.beats_peak = nearest.share() > highest_credible_share;
  rates.peak_share = rates.beats_peak ? 0 : nearest.share();
  rates.may_fit_cache &= nearest.limit == Limit::memory || nearest.limit == Limit::cache;
}

const char* limit_name(Limit limit) noexcept {
  switch (limit) {
    case Limit::memory:
      return "memory";
    case Limit::cache:
      return "cache";
    case Limit::link:
      return "link";
    case Limit::fp64:
      return "fp64";
    case Limit::fp32:
      return "fp32";
    default:
      return "";
  }
}

const char* limit_in_words(Limit limit) noexcept {
  switch (limit) {
    case Limit::memory:
      return "memory bandwidth";
    case Limit::cache:
      return "cache bandwidth";
    case Limit::link:
      return "host-device link bandwidth";
    case Limit::fp64:
      return "fp64 arithmetic peak";
    case Limit::fp32:
      return "fp32 arithmetic peak";
    default:
      return "";
  }
}

std::string describe_rate(const Rates& rates) {
  if (rates.has_share()) return with_unit(rates, rates.peak_share * rates.peak);
  return with_unit(rates, rates.is_set_against_arithmetic() ? rates.gflops : rates.gbs);
}

std::string describe_peak(const Rates& rates) { return with_unit(rates, rates.peak); }

std::string describe_share(const Rates& rates) {
  return rates.peak_share < 0.01 ? "<1%" : fmt::format("{:.0f}%", 100 * rates.peak_share);
}

std::string describe_limit(const Rates& rates) {
  if (rates.limit == Limit::per_thread) return "/thread";
  if (rates.beats_peak) return std::string(">") + limit_name(rates.limit);
  if (!rates.has_share()) return rates.limit == Limit::cache ? "in cache" : "";
  return fmt::format("{} {}{}", describe_share(rates), limit_name(rates.limit),
                     rates.limit == Limit::memory && rates.may_fit_cache ? " c" : "");
}

}  // namespace laptime::detail
