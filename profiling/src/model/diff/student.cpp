#include "model/diff/student.hpp"

#include <cmath>

namespace laptime::detail {
namespace {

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

}  // namespace

double CriticalT::operator()(std::size_t freedom) {
  double& critical = by_freedom_[freedom];
  if (critical > 0) return critical;
  double low = 0;
  double high = quarter_turn;
  for (int step = 0; step < 50; ++step) {
    const double middle = (low + high) / 2;
    (student_coverage(middle, freedom) < 1 - 2 * chance_ ? low : high) = middle;
  }
  return critical = std::sqrt(static_cast<double>(freedom)) * std::tan(low);
}

}  // namespace laptime::detail
