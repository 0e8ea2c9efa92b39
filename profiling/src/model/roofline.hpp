#pragma once

#include <laptime/profiling/profile.hpp>
#include <string_view>

/// Which of the hardware's limits applies to a region, and how near it the region comes.
namespace laptime::detail {

/// The probe is itself a measurement, and real code can beat it by a little.
inline constexpr double highest_credible_share = 1.1;

struct Rates {
  enum class Limit {
    unknown,     ///< It cannot be told, or its peak was not measured.
    per_thread,  ///< The rates are one thread's among several, whereas the peak is the machine's.
    memory,
    cache,
    link,  ///< Between the host and the device.
    fp64,
    fp32
  };

  double gbs = 0;
  double gflops = 0;
  Limit limit = Limit::unknown;
  double peak = 0;          ///< The limit, in GB/s or GFLOP/s; 0 if it was not measured.
  double peak_share = 0;    ///< 1 at the limit. It is 0 without a peak, or if `beats_peak`.
  bool beats_peak = false;  ///< By too much for the peak to be this region's limit.
  /// One call's data is no larger than the cache. Whether the next call uses the same is not known.
  bool may_fit_cache = false;
  /// "fp64" or "fp32" if the region declares it, or if all its flops come from regions that agree.
  std::string_view precision{};

  bool has_share() const noexcept { return peak_share > 0; }
  bool is_set_against_arithmetic() const noexcept {
    return limit == Limit::fp64 || limit == Limit::fp32;
  }
  /// Flops for each byte; 0 if either is not declared.
  double intensity() const noexcept { return gbs > 0 ? gflops / gbs : 0; }
};

/// What decides a region's limit, apart from its rates.
struct DataUse {
  double link_gbs = 0;   ///< The part of its rate that passes between the host and the device.
  double footprint = 0;  ///< The most bytes that any one operation in it moves in a call.
  /// The same of its parent: a larger operation next to this one pushes its data out of the cache.
  double surrounding = 0;
};

/// Fills in the limit of `rates`: of those that apply, the one that the region comes nearest to.
void set_limit(Rates& rates, const DataUse& data, const HardwareLimits& hardware);

/// "memory", "cache", "link", "fp64" or "fp32"; otherwise empty.
const char* limit_name(Rates::Limit limit) noexcept;

/// The same for a sentence, such as "memory bandwidth" or "fp64 arithmetic peak".
const char* limit_in_words(Rates::Limit limit) noexcept;

/// The region's rate in the unit of its limit, and that limit: "12.3 GB/s" or "45.6 GFLOP/s".
std::string describe_rate(const Rates& rates);
std::string describe_peak(const Rates& rates);

/// "87%" or "<1%". Only if `rates.has_share()`.
std::string describe_share(const Rates& rates);

/// A table's cell: "87% memory", "64% fp64", ">cache", "in cache", "/thread" or nothing. A share of
/// the memory's bandwidth has " c" after it where the data may fit in the cache.
std::string describe_limit(const Rates& rates);

}  // namespace laptime::detail
