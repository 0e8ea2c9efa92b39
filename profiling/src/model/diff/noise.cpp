#include "model/diff/noise.hpp"

#include <algorithm>
#include <cmath>

namespace laptime::detail {
namespace {

constexpr double false_alarms_per_diff = 0.05;
constexpr double quarter_turn = 1.5707963267948966;

/// P(|t| < sqrt(freedom) tan(angle)), from the finite series for whole degrees of freedom.
double student_coverage(double angle, std::size_t freedom) {
  const bool is_odd = freedom % 2 == 1;
  const double cosine = std::cos(angle);
  double term = is_odd ? cosine : 1;
  double sum = 0;
  for (std::size_t power = is_odd ? 1 : 0; power + 2 <= freedom; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  sum *= std::sin(angle);
  return is_odd ? (angle + sum) / quarter_turn : sum;
}

struct Moments {
  double mean = 0;
  double squared_deviations = 0;

  Moments(const std::vector<double>& times, bool of_logarithms) {
    const auto value = [&](double ms) { return of_logarithms ? std::log(ms) : ms; };
    for (const double ms : times) mean += value(ms) / static_cast<double>(times.size());
    for (const double ms : times) squared_deviations += std::pow(value(ms) - mean, 2);
  }
};

bool all_positive(const std::vector<double>& times) {
  return *std::min_element(times.begin(), times.end()) > 0;
}

}  // namespace

NoiseTest::NoiseTest(std::size_t comparisons)
    : false_alarm_chance_(false_alarms_per_diff /
                          static_cast<double>(std::max<std::size_t>(comparisons, 1))) {}

double NoiseTest::critical_t(std::size_t freedom) {
  critical_by_freedom_.resize(std::max(critical_by_freedom_.size(), freedom + 1));
  double& critical = critical_by_freedom_[freedom];
  if (critical > 0) return critical;
  double low = 0;
  double high = quarter_turn;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (student_coverage(middle, freedom) < 1 - false_alarm_chance_ ? low : high) = middle;
  }
  return critical = std::sqrt(static_cast<double>(freedom)) * std::tan(low);
}

std::optional<NoiseTest::Verdict> NoiseTest::judge(const std::vector<double>& before,
                                                   const std::vector<double>& after) {
  const std::size_t freedom = before.size() + after.size() - 2;
  if (freedom == 0) return std::nullopt;
  const bool of_logarithms = all_positive(before) && all_positive(after);
  const Moments old_runs(before, of_logarithms);
  const Moments new_runs(after, of_logarithms);
  const double variance =
      (old_runs.squared_deviations + new_runs.squared_deviations) / static_cast<double>(freedom);
  const double margin =
      critical_t(freedom) * std::sqrt(variance / static_cast<double>(before.size()) +
                                      variance / static_cast<double>(after.size()));
  constexpr double most_noise = 2e4;
  const double noise = of_logarithms ? std::expm1(margin) : margin / std::max(old_runs.mean, 1e-9);
  return Verdict{std::abs(new_runs.mean - old_runs.mean) > margin, std::min(noise, most_noise)};
}

}  // namespace laptime::detail
