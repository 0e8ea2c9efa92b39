#include "model/trend.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/history.hpp"
#include "model/median.hpp"

namespace laptime::detail {
namespace {

constexpr std::size_t fewest_points = 12;
constexpr double shortest_history_ms = 100;
constexpr double least_rise = 1.2;

/// An interval in which calls were timed.
struct Point {
  double begin_ms;
  double end_ms;
  double calls_before;
  double calls;
  double per_call_ms;

  double middle_call() const { return calls_before + calls / 2; }
};
using Points = std::vector<Point>;

Points points_of(const History& history, bool on_device) {
  Points points;
  double calls_before = 0;
  for (std::size_t index = 0; index < history.intervals.size(); ++index) {
    const auto calls = static_cast<double>(history.intervals[index].calls);
    const double ms = time_in(history.intervals[index], on_device);
    if (calls > 0 && ms > 0) {
      points.push_back({start_of(history, index), start_of(history, index + 1), calls_before, calls,
                        ms / calls});
    }
    calls_before += calls;
  }
  // The last interval may have only just begun, and then its few calls are no fair sample.
  if (points.size() > 1 && points.back().calls < points[points.size() - 2].calls / 4) {
    const Point last = points.back();
    points.pop_back();
    Point& joined = points.back();
    const double ms = joined.per_call_ms * joined.calls + last.per_call_ms * last.calls;
    joined.calls += last.calls;
    joined.per_call_ms = ms / joined.calls;
  }
  return points;
}

/// The typical time per call from `begin` up to, but not including, `end`.
double level_of(const Points& points, std::size_t begin, std::size_t end) {
  std::vector<double> values;
  for (std::size_t index = begin; index < end; ++index) values.push_back(points[index].per_call_ms);
  return median_or_zero(std::move(values));
}

/// One level up to the point `last_low`, another from `first_high` on, and a straight line over
/// the calls between them.
struct Ramp {
  std::size_t last_low = 0;
  std::size_t first_high = 0;
  double low_ms = 0;
  double high_ms = 0;
  double misfit = std::numeric_limits<double>::infinity();

  /// A step falls inside one interval, whose time per call then lies between the levels.
  bool is_step() const { return first_high - last_low <= 2; }

  /// From 0 on the low level to 1 on the high one.
  double progress(const Points& points, std::size_t index) const {
    if (index <= last_low) return 0;
    if (index >= first_high) return 1;
    if (is_step()) return progress_of(points[index].per_call_ms);
    const double start = points[last_low].middle_call();
    return (points[index].middle_call() - start) / (points[first_high].middle_call() - start);
  }

  double progress_of(double ms) const {
    return std::clamp((ms - low_ms) / (high_ms - low_ms), 0.0, 1.0);
  }

  double ms_at(const Points& points, std::size_t index) const {
    return low_ms + progress(points, index) * (high_ms - low_ms);
  }

  /// The first point that is beyond `part` of the way up.
  std::size_t first_beyond(const Points& points, double part) const {
    std::size_t index = last_low;
    while (progress(points, index) <= part) ++index;
    return index;
  }
};

/// No point adds more than 1, so that a few disturbed intervals cannot decide the fit.
double misfit_of(const Points& points, const Ramp& ramp) {
  double misfit = 0;
  for (std::size_t index = 0; index < points.size(); ++index) {
    const double fitted_ms = ramp.ms_at(points, index);
    const double ms = points[index].per_call_ms;
    misfit += std::abs(ms - fitted_ms) / (ms + fitted_ms);
  }
  return misfit;
}

/// Tries every ramp that rises. Empty if none rises enough, which spares steady regions the search.
std::optional<Ramp> best_ramp(const Points& points) {
  // A drift has more freedom than a step, and so always fits noise a little better.
  constexpr double drift_handicap = 1.1;
  const std::size_t count = points.size();
  std::vector<double> level_up_to(count);
  std::vector<double> level_from(count);
  for (std::size_t index = 0; index < count; ++index) {
    level_up_to[index] = level_of(points, 0, index + 1);
    level_from[index] = level_of(points, index, count);
  }
  if (*std::max_element(level_from.begin(), level_from.end()) <
      least_rise * *std::min_element(level_up_to.begin(), level_up_to.end())) {
    return std::nullopt;
  }
  std::optional<Ramp> best;
  for (std::size_t last_low = 0; last_low + 1 < count; ++last_low) {
    const double low_ms = level_up_to[last_low];
    for (std::size_t first_high = last_low + 1; first_high < count; ++first_high) {
      if (level_from[first_high] <= low_ms) continue;
      Ramp ramp{last_low, first_high, low_ms, level_from[first_high]};
      ramp.misfit = misfit_of(points, ramp) * (ramp.is_step() ? 1 : drift_handicap);
      if (!best || ramp.misfit < best->misfit) best = ramp;
    }
  }
  return best;
}

double calls_before_rise(const Points& points, const Ramp& ramp) {
  if (!ramp.is_step()) return ramp.last_low == 0 ? 0 : points[ramp.last_low].middle_call();
  double calls = points[ramp.last_low + 1].calls_before;
  if (ramp.last_low + 1 < ramp.first_high) {
    calls += points[ramp.last_low + 1].calls * (1 - ramp.progress(points, ramp.last_low + 1));
  }
  return calls;
}

/// A ramp's points before `early_end` are clearly low, and those from `late_begin` on clearly high.
struct Evidence {
  const Points& points;
  const Ramp& ramp;
  std::size_t early_end = ramp.first_beyond(points, 0.25);
  std::size_t halfway = ramp.first_beyond(points, 0.5);
  std::size_t late_begin = ramp.first_beyond(points, 0.75);

  bool is_slow(std::size_t index) const {
    return points[index].per_call_ms > std::sqrt(ramp.low_ms * ramp.high_ms);
  }

  std::size_t count_slow(std::size_t begin, std::size_t end) const {
    std::size_t slow = 0;
    for (std::size_t index = begin; index < end; ++index) slow += is_slow(index) ? 1 : 0;
    return slow;
  }

  /// After a steep rise the fast calls may all lie in one interval, so calls count as well.
  bool has_baseline() const {
    const double calls = std::max(points[early_end].calls_before, calls_before_rise(points, ramp));
    return calls >= (early_end >= 3 ? 0.05 : 0.15) * points.back().middle_call();
  }

  bool lasts_to_the_end() const {
    const double end_ms = points.back().end_ms;
    return points.size() - halfway >= 3 &&
           end_ms - points[halfway].begin_ms >= 0.07 * (end_ms - points.front().begin_ms) &&
           is_slow(points.size() - 1);
  }

  /// Noise may make a few late points fast, but not nearly as many as the low level itself has.
  bool was_fast_again() const {
    const std::size_t late = points.size() - late_begin;
    const std::size_t fast = late - count_slow(late_begin, points.size());
    return 7 * fast > late || 4 * fast > early_end;
  }

  /// Whether the work is periodic. A shorter slow stretch is a disturbance and does not count, but
  /// one at the very start may be the end of a long one.
  bool was_as_slow_before() const {
    const std::size_t half_as_long = std::max<std::size_t>((points.size() - halfway) / 2, 2);
    std::size_t stretch = 0;
    for (std::size_t index = 0; index < early_end; ++index) {
      stretch = is_slow(index) ? stretch + 1 : 0;
      if (stretch >= half_as_long || (stretch == 3 && index == 2)) return true;
    }
    return 5 * count_slow(0, early_end) > early_end;
  }

  bool stands_out_from_noise() const {
    constexpr double fewest_standard_errors = 6;
    constexpr double deviation_per_median_error = 1.5;
    std::vector<double> errors;
    for (std::size_t index = 0; index < points.size(); ++index) {
      errors.push_back(std::abs(std::log(points[index].per_call_ms / ramp.ms_at(points, index))));
    }
    const double noise = deviation_per_median_error * median_or_zero(std::move(errors));
    const double rise =
        std::log(level_of(points, late_begin, points.size()) / level_of(points, 0, early_end));
    return rise > fewest_standard_errors * noise *
                      std::sqrt(1 / static_cast<double>(early_end) +
                                1 / static_cast<double>(points.size() - late_begin));
  }
};

/// When `calls` calls were done, given that those before took `low_ms` each.
double moment_after(const Points& points, double calls, double low_ms) {
  const Point& point = *std::find_if(points.rbegin(), points.rend() - 1,
                                     [&](const Point& one) { return one.calls_before <= calls; });
  const double part = (calls - point.calls_before) * low_ms / (point.calls * point.per_call_ms);
  return point.begin_ms + std::clamp(part, 0.0, 1.0) * (point.end_ms - point.begin_ms);
}

}  // namespace

std::optional<Rise> find_rise(const History& history, bool on_device) {
  const Points points = points_of(history, on_device);
  if (points.size() < fewest_points ||
      points.back().end_ms - points.front().begin_ms < shortest_history_ms) {
    return std::nullopt;
  }
  const std::optional<Ramp> ramp = best_ramp(points);
  if (!ramp || ramp->high_ms < least_rise * ramp->low_ms) return std::nullopt;
  const Evidence evidence{points, *ramp};
  if (!evidence.has_baseline() || !evidence.lasts_to_the_end() || evidence.was_as_slow_before() ||
      evidence.was_fast_again() || !evidence.stands_out_from_noise()) {
    return std::nullopt;
  }
  Rise rise{ramp->is_step(), ramp->low_ms, ramp->high_ms, calls_before_rise(points, *ramp)};
  rise.began_ms = moment_after(points, rise.calls_before, rise.from_ms);
  rise.halfway_ms = points[evidence.halfway].begin_ms;
  for (std::size_t index = 0; index < points.size(); ++index) {
    rise.lost_ms += (ramp->ms_at(points, index) - rise.from_ms) * points[index].calls;
  }
  return rise;
}

}  // namespace laptime::detail
