#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace laptime::detail {

/// The time covered by at least one of some intervals, which are added in order of their start.
class IntervalUnion {
 public:
  IntervalUnion() = default;

  /// Counts only what lies between 0 and `limit_ns`.
  explicit IntervalUnion(std::int64_t limit_ns) : reached_ns_(0), limit_ns_(limit_ns) {}

  void add(std::int64_t start_ns, std::int64_t end_ns) noexcept {
    start_ns = std::max(start_ns, reached_ns_);
    end_ns = std::min(end_ns, limit_ns_);
    if (end_ns <= start_ns) return;
    covered_ns_ += end_ns - start_ns;
    reached_ns_ = end_ns;
  }

  std::int64_t covered_ns() const noexcept { return covered_ns_; }

 private:
  std::int64_t reached_ns_ = std::numeric_limits<std::int64_t>::min();
  std::int64_t limit_ns_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t covered_ns_ = 0;
};

inline double to_ms(std::int64_t ns) noexcept { return 1e-6 * static_cast<double>(ns); }

}  // namespace laptime::detail
