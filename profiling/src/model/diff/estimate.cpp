#include "model/diff/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/median.hpp"

namespace laptime::detail {
namespace {

using Values = std::vector<double>;
using Places = std::vector<std::size_t>;

double count_of(const Values& values) { return static_cast<double>(values.size()); }

double mean_of(const Values& values) {
  double mean = 0;
  for (const double value : values) mean += value / count_of(values);
  return mean;
}

double squared_deviations(const Values& values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

/// A time of 0 gets a logarithm far from any other.
Values logarithms(Values times) {
  for (double& ms : times) ms = std::log(std::max(ms, 1e-30));
  return times;
}

bool all_positive(const RunTimes& times) {
  return std::all_of(times.begin(), times.end(), [](const Values& side) {
    return std::all_of(side.begin(), side.end(), [](double ms) { return ms > 0; });
  });
}

Values picked(const Values& values, const Places& places) {
  Values some;
  for (const std::size_t place : places) some.push_back(values[place]);
  return some;
}

Places places_below(std::size_t count) {
  Places places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

Values after_less_before(const RunTimes& values) {
  Values differences = values[1];
  for (std::size_t pair = 0; pair < differences.size(); ++pair)
    differences[pair] -= values[0][pair];
  return differences;
}

/// How far from their median logarithms may lie, judged by the scatter within some groups of them.
class OutlierLimit {
 public:
  void add_group(const Values& values) {
    const double median = median_or_zero(values);
    const std::size_t first = distances_.size();
    for (const double value : values) distances_.push_back(std::abs(value - median));
    // The middle one of an odd number is the median, and says nothing of the scatter.
    if (values.size() % 2 == 1) {
      distances_.erase(std::min_element(distances_.begin() + static_cast<std::ptrdiff_t>(first),
                                        distances_.end()));
    }
  }

  double value() const {
    constexpr double standard_deviations = 6;
    constexpr double standard_deviation_per_median_distance = 1.4826;
    constexpr double least = 0.05;
    // The median of two distances is their mean, which an outlier would decide.
    const double usual = distances_.size() == 2 ? std::min(distances_[0], distances_[1])
                                                : median_or_zero(distances_);
    return std::max(least, standard_deviations * standard_deviation_per_median_distance * usual);
  }

 private:
  Values distances_;
};

/// Two runs have no majority. If they are far apart by the scatter of the other side, and both are
/// unlike that side, the one further from it is the outlier, which leaves the smaller change.
Places outlier_of_two(const Values& two, const Values& others) {
  if (others.size() < 2) return {};
  OutlierLimit scatter;
  scatter.add_group(others);
  const double usual = median_or_zero(others);
  const double first = std::abs(two[0] - usual);
  const double second = std::abs(two[1] - usual);
  if (std::min({first, second, std::abs(two[0] - two[1])}) <= scatter.value()) return {};
  return {first > second ? 0U : 1U};
}

/// Sorts each side's runs into those kept and the outliers, which are never the majority.
void find_outliers(const RunTimes& times, ChangeEstimate& estimate) {
  const RunTimes logs{logarithms(times[0]), logarithms(times[1])};
  const Sides<double> medians{median_or_zero(logs[0]), median_or_zero(logs[1])};
  OutlierLimit scatter;
  Sides<bool> is_usually_there{};
  for (const std::size_t side : {0, 1}) {
    const auto absences = std::count(times[side].begin(), times[side].end(), 0.0);
    is_usually_there[side] = 2 * static_cast<std::size_t>(absences) < times[side].size();
    if (is_usually_there[side]) scatter.add_group(logs[side]);
  }
  const double limit = scatter.value();
  RunPlaces& outliers = estimate.outliers;
  RunPlaces like_other_side;
  for (const std::size_t side : {0, 1}) {
    for (std::size_t run = 0; run < times[side].size(); ++run) {
      if (!is_usually_there[side] || std::abs(logs[side][run] - medians[side]) <= limit) continue;
      const bool is_alike =
          !times[1 - side].empty() && std::abs(logs[side][run] - medians[1 - side]) <= limit;
      (is_alike ? like_other_side : outliers)[side].push_back(run);
    }
  }
  // Several runs that look like the other side's are evidence that the sides are alike, as on a
  // machine that has two speeds. A single one is an outlier like any other.
  const bool is_single = like_other_side[0].size() + like_other_side[1].size() == 1;
  for (const std::size_t side : {0, 1}) {
    if (is_single && !like_other_side[side].empty())
      outliers[side].push_back(like_other_side[side].front());
    if (2 * outliers[side].size() >= times[side].size()) outliers[side].clear();
    if (times[side].size() == 2 && all_positive(times))
      outliers[side] = outlier_of_two(logs[side], logs[1 - side]);
    for (std::size_t run = 0; run < times[side].size(); ++run) {
      if (std::find(outliers[side].begin(), outliers[side].end(), run) == outliers[side].end())
        estimate.kept[side].push_back(run);
    }
  }
}

/// As for Student's t-test with pooled variance.
std::optional<Difference> difference_of_means(RunTimes values) {
  const std::size_t runs = values[0].size() + values[1].size();
  if (values[0].empty() || values[1].empty() || runs == 2) return std::nullopt;
  const bool of_logarithms = all_positive(values);
  if (of_logarithms) values = {logarithms(values[0]), logarithms(values[1])};
  const double variance = (squared_deviations(values[0]) + squared_deviations(values[1])) /
                          static_cast<double>(runs - 2);
  return Difference{of_logarithms, mean_of(values[1]) - mean_of(values[0]),
                    std::sqrt(variance / count_of(values[0]) + variance / count_of(values[1])),
                    runs - 2};
}

/// As for Tukey and McLaughlin's test of a trimmed mean: the `trimmed` values that were left out at
/// each end add to the scatter as if they equalled the nearest one kept.
Difference trimmed_mean(const Values& sorted_kept, std::size_t trimmed, bool of_logarithms) {
  Values winsorized = sorted_kept;
  winsorized.insert(winsorized.end(), trimmed, sorted_kept.front());
  winsorized.insert(winsorized.end(), trimmed, sorted_kept.back());
  const double kept = count_of(sorted_kept);
  return {of_logarithms, mean_of(sorted_kept),
          std::sqrt(squared_deviations(winsorized) / (kept * (kept - 1))), sorted_kept.size() - 1};
}

}  // namespace

ChangeEstimate estimate_from_repeats(const RunTimes& times) {
  ChangeEstimate estimate;
  find_outliers(times, estimate);
  const RunTimes kept{picked(times[0], estimate.kept[0]), picked(times[1], estimate.kept[1])};
  estimate.ms = {mean_of(kept[0]), mean_of(kept[1])};
  estimate.difference = difference_of_means(kept);
  for (const std::size_t side : {0, 1}) {
    const std::size_t runs = times[side].size();
    if (estimate.outliers[side].size() > std::max<std::size_t>(runs > 2 ? 1 : 0, runs / 5))
      estimate.with_outliers = difference_of_means(times);
  }
  return estimate;
}

ChangeEstimate estimate_from_pairs(const RunTimes& times) {
  const std::size_t pairs = times[0].size();
  if (pairs < 2) return estimate_from_repeats(times);
  const RunTimes logs{logarithms(times[0]), logarithms(times[1])};
  const Values ratios = after_less_before(logs);
  const bool of_logarithms = all_positive(times);
  const Values differences = of_logarithms ? ratios : after_less_before(times);

  OutlierLimit scatter;
  scatter.add_group(ratios);
  const double limit = scatter.value();
  const double usual_ratio = median_or_zero(ratios);
  const auto distance = [&](std::size_t pair) { return std::abs(ratios[pair] - usual_ratio); };

  Places kept = places_below(pairs);
  std::stable_sort(kept.begin(), kept.end(), [&](std::size_t left, std::size_t right) {
    return differences[left] < differences[right];
  });
  Places left_out;
  const auto leave_out = [&](Places::iterator first, Places::iterator last) {
    left_out.insert(left_out.end(), first, last);
    kept.erase(first, last);
  };
  // Trimming a few pairs would leave too little to test, so they lose one outlier at most.
  constexpr std::size_t least_pairs_with_outlier = 5;
  const std::size_t trimmed = pairs >= least_pairs_to_trim ? pairs / 5 : 0;
  if (trimmed > 0) {
    leave_out(kept.begin(), kept.begin() + static_cast<std::ptrdiff_t>(trimmed));
    leave_out(kept.end() - static_cast<std::ptrdiff_t>(trimmed), kept.end());
  } else if (pairs >= least_pairs_with_outlier) {
    const auto furthest =
        distance(kept.front()) > distance(kept.back()) ? kept.begin() : kept.end() - 1;
    if (distance(*furthest) > limit) leave_out(furthest, furthest + 1);
  }

  ChangeEstimate estimate;
  estimate.kept = {kept, kept};
  estimate.difference = trimmed_mean(picked(differences, kept), trimmed, of_logarithms);
  // The ratio of geometric means is the very figure that is tested.
  for (const std::size_t side : {0, 1}) {
    estimate.ms[side] = of_logarithms ? std::exp(mean_of(picked(logs[side], kept)))
                                      : mean_of(picked(times[side], kept));
  }
  const Sides<double> medians{median_or_zero(logs[0]), median_or_zero(logs[1])};
  for (const std::size_t pair : left_out) {
    if (distance(pair) <= limit) continue;
    const bool is_after =
        std::abs(logs[1][pair] - medians[1]) > std::abs(logs[0][pair] - medians[0]);
    estimate.outliers[is_after ? 1 : 0].push_back(pair);
  }
  return estimate;
}

std::optional<ChangeEstimate> estimate_from_fastest(const RunTimes& times) {
  constexpr std::ptrdiff_t group = 3;
  if (times[0].size() < least_pairs_to_trim) return std::nullopt;
  RunTimes fastest;
  for (const std::size_t side : {0, 1}) {
    for (auto first = times[side].begin(); times[side].end() - first >= group; first += group)
      fastest[side].push_back(*std::min_element(first, first + group));
  }
  return estimate_from_pairs(fastest);
}

}  // namespace laptime::detail
