#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace laptime::detail {

/// The time covered by at least one of some intervals. It remembers only the latest ones, so it is
/// exact for those that come in order of their start, or that do not overlap. One that comes very
/// late may count twice where it overlaps, and may_count_twice() then says so.
class IntervalUnion {
 public:
  void add(std::int64_t start_ns, std::int64_t end_ns) {
    if (end_ns <= start_ns) return;
    may_count_twice_ |= start_ns < forgotten_end_ns_;
    const auto first = std::partition_point(latest_.begin(), latest_.end(),
                                            [&](const auto& one) { return one.second < start_ns; });
    auto last = first;
    for (; last != latest_.end() && last->first <= end_ns; ++last) {
      start_ns = std::min(start_ns, last->first);
      end_ns = std::max(end_ns, last->second);
      covered_ns_ -= last->second - last->first;
    }
    latest_.emplace(latest_.erase(first, last), start_ns, end_ns);
    covered_ns_ += end_ns - start_ns;
    if (latest_.size() == 2 * remembered) {
      forgotten_end_ns_ = std::max(forgotten_end_ns_, latest_[remembered - 1].second);
      latest_.erase(latest_.begin(), latest_.end() - remembered);
    }
  }

  std::int64_t covered_ns() const noexcept { return covered_ns_; }
  bool may_count_twice() const noexcept { return may_count_twice_; }

 private:
  static constexpr std::size_t remembered = 128;

  std::vector<std::pair<std::int64_t, std::int64_t>> latest_;  ///< Apart, and in order.
  std::int64_t covered_ns_ = 0;
  std::int64_t forgotten_end_ns_ = std::numeric_limits<std::int64_t>::min();
  bool may_count_twice_ = false;
};

inline double to_ms(std::int64_t ns) noexcept { return 1e-6 * static_cast<double>(ns); }

}  // namespace laptime::detail
