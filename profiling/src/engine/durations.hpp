#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <vector>

#include "engine/gaps.hpp"
#include "engine/likely.hpp"
#include "engine/lock.hpp"
#include "engine/sampling_state.hpp"

namespace laptime::detail {

/// The histogram counters of one thread's regions: 32 bins to an octave, each within 1.6% of
/// the values in it. A region takes a row only for the octaves that its calls fall in.
class HistogramStore {
 public:
  static constexpr unsigned bin_bits = 5;
  static constexpr unsigned bins_per_octave = 1U << bin_bits;
  static constexpr unsigned octaves = 52;

  /// Where each octave's row starts; 0 until it has one.
  using Rows = std::array<std::uint32_t, octaves>;

  /// Called for each new region, so that a later outlier finds its row without allocating.
  void keep_spare_rows(std::size_t rows = 256) {
    const std::size_t spare = rows * bins_per_octave;
    if (counts_.capacity() < counts_.size() + spare) counts_.reserve(2 * (counts_.size() + spare));
  }

  void count(Rows& rows, std::uint64_t value) {
    const Place place = place_of(value);
    if (rows[place.octave] == 0) return count_in_new_row(rows[place.octave], place.bin);
    ++counts_[rows[place.octave] + place.bin];
  }

  void prefetch(const Rows& rows, std::uint64_t value) const noexcept {
    const Place place = place_of(value);
    __builtin_prefetch(counts_.data() + rows[place.octave] + place.bin);
  }

  /// Calls `visit(value, count)` for each bin in use, with the middle of the bin.
  template <class Visit>
  void for_each_bin(const Rows& rows, Visit visit) const {
    for (unsigned octave = 0; octave < octaves; ++octave) {
      if (rows[octave] == 0) continue;
      for (unsigned bin = 0; bin < bins_per_octave; ++bin) {
        const std::uint64_t calls = counts_[rows[octave] + bin];
        if (calls != 0) visit(middle_of({octave, bin}), calls);
      }
    }
  }

  /// The value that for_each_bin() would give for `value`.
  static std::uint64_t binned(std::uint64_t value) noexcept { return middle_of(place_of(value)); }

  std::size_t size() const noexcept { return counts_.size(); }
  void make_room(std::size_t size) { counts_.resize(size); }
  void clear() noexcept { counts_.clear(); }

 private:
  struct Place {
    std::size_t octave;
    std::size_t bin;
  };

  /// As a double, the value's exponent is its octave and its leading fraction bits are its bin.
  /// The conversion is quicker than a bit scan.
  static Place place_of(std::uint64_t value) noexcept {
    constexpr std::uint64_t largest = (std::uint64_t{1} << octaves) - 2;
    constexpr unsigned fraction_bits = 52;
    constexpr unsigned exponent_of_one = 1023;
    const auto positive =
        static_cast<double>(static_cast<std::int64_t>(std::min(value, largest) + 1));
    std::uint64_t bits = 0;
    std::memcpy(&bits, &positive, sizeof bits);
    return {(bits >> fraction_bits) - exponent_of_one,
            (bits >> (fraction_bits - bin_bits)) % bins_per_octave};
  }

  static std::uint64_t middle_of(Place place) noexcept {
    return ((std::uint64_t{2 * (bins_per_octave + place.bin) + 1} << place.octave) >>
            (bin_bits + 1)) -
           1;
  }

  [[gnu::noinline, gnu::cold]] void count_in_new_row(std::uint32_t& row, std::size_t bin) {
    const Reshaping reshaping;
    const std::size_t start = std::max<std::size_t>(counts_.size(), bins_per_octave);
    counts_.resize(start + bins_per_octave);
    row = static_cast<std::uint32_t>(start);
    ++counts_[start + bin];
  }

  std::vector<std::uint64_t> counts_;
};

/// Whole-number sums over timed calls. The first call stands apart, as it is rarely typical.
struct DurationSums {
  std::uint64_t count = 0;
  std::uint64_t total = 0;
  std::uint64_t later_min = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t later_max = 0;
  std::uint64_t first = 0;

  void add(std::uint64_t value) noexcept {
    total += value;
    if (LAPTIME_RARELY(count++ == 0)) {
      first = value;
    } else {
      if (LAPTIME_RARELY(value < later_min)) later_min = value;
      if (LAPTIME_RARELY(value > later_max)) later_max = value;
    }
  }

  /// The mean without the first call, unless there is no other.
  double later_mean() const noexcept {
    if (count < 2) return static_cast<double>(first);
    return static_cast<double>(total - first) / static_cast<double>(count - 1);
  }

  void include_in_range(std::uint64_t low, std::uint64_t high) noexcept {
    later_min = std::min(later_min, low);
    later_max = std::max(later_max, high);
  }
};

/// Sampled calls, each weighted by the number of untimed calls that it stands for.
struct WeightedSamples {
  double weight = 0;
  double squared_weight = 0;
  double sum = 0;
  double squared_sum = 0;
  double corrections = 0;  ///< What was taken off `sum` as the cost of timing.

  void add(double stands_for, double value, double timing_cost) noexcept {
    const double untimed = std::max(value - timing_cost, 0.0);
    weight += stands_for;
    squared_weight += stands_for * stands_for;
    sum += stands_for * untimed;
    squared_sum += stands_for * untimed * untimed;
    corrections += stands_for * (value - untimed);
  }
};

/// One region's timed calls on one clock: ticks on the host, nanoseconds on the device.
struct Durations {
  DurationSums sums;
  /// The last call's time, which enters the histogram only with the next call. Finding its bin
  /// takes many dependent steps, and this way they overlap with that call's reading of the clock.
  std::uint64_t latest = 0;
  HistogramStore::Rows rows{};
  WeightedSamples samples;
  Gaps gaps;
  StreamTime last_end;  ///< Of the last sampled span, on a device.

  void add(std::uint64_t value, HistogramStore& histograms) {
    if (LAPTIME_LIKELY(sums.count > 0)) histograms.count(rows, latest);
    latest = value;
    sums.add(value);
  }

  /// Calls `visit(value, count)` for the bins in use, one of them maybe twice.
  template <class Visit>
  void for_each_bin(const HistogramStore& histograms, Visit visit) const {
    histograms.for_each_bin(rows, visit);
    if (sums.count > 0) visit(HistogramStore::binned(latest), 1);
  }
};

}  // namespace laptime::detail
