#pragma once

#include <optional>
#include <vector>

namespace laptime::detail {

/// Judges differences between repeated runs by Student's t-test on the logarithms of their times,
/// or on the times themselves if one is 0.
class NoiseTest {
 public:
  /// The more regions are compared, the further each must stand out.
  explicit NoiseTest(std::size_t comparisons);

  struct Verdict {
    bool stands_out;
    double noise;  ///< 0.05 if a change must exceed 5% to stand out.
  };

  /// Empty unless at least one side has two runs.
  std::optional<Verdict> judge(const std::vector<double>& before, const std::vector<double>& after);

 private:
  double critical_t(std::size_t freedom);

  double false_alarm_chance_;
  std::vector<double> critical_by_freedom_;
};

}  // namespace laptime::detail
