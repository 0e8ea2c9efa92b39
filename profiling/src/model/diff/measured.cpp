#include "model/diff/measured.hpp"

#include <utility>

#include "model/median.hpp"

namespace laptime::detail {

bool has_time(const std::vector<Sample>& samples) {
  return std::any_of(samples.begin(), samples.end(),
                     [](const Sample& sample) { return sample.is_present && sample.ms; });
}

Measured::Measured(const Match& region, bool paired) : match(&region) {
  for (const std::size_t side : {0, 1}) {
    const std::vector<Sample>& samples = region.sides[side];
    if (!has_time(samples)) continue;
    for (std::size_t run = 0; run < samples.size(); ++run) {
      if (!samples[run].ms) continue;
      times[side].push_back(*samples[run].ms);
      runs[side].push_back(run);
    }
  }
  const bool in_pairs = paired && runs[0] == runs[1];
  estimate = in_pairs ? estimate_from_pairs(times) : estimate_from_repeats(times);
  if (in_pairs) of_fastest = estimate_from_fastest(times);
}

bool Measured::look_at_fastest(CriticalT& alarm_t, double threshold_percent) {
  const auto shows_slowdown = [&](const ChangeEstimate& seen) {
    return seen.difference && seen.ms[1] > seen.ms[0] * (1 + threshold_percent / 100) &&
           seen.difference->mean >
               alarm_t(seen.difference->freedom) * seen.difference->standard_error;
  };
  if (!of_fastest || shows_slowdown(estimate) || !shows_slowdown(*of_fastest)) return false;
  estimate.with_outliers = std::exchange(estimate.difference, of_fastest->difference);
  estimate.ms = of_fastest->ms;
  return true;
}

double Measured::error_ms() const {
  double sum = 0;
  for (const std::size_t side : {0, 1}) {
    std::vector<double> bounds;
    for (const std::size_t run : runs[side]) bounds.push_back(match->sides[side][run].error_ms);
    sum += median_or_zero(std::move(bounds));
  }
  return sum;
}

std::vector<CounterChange> Measured::counter_changes() const {
  std::vector<CounterChange> changes;
  for (const auto& counter : match->counters) {
    const CounterSamples& samples = counter.second;
    const auto ms_each = [&](std::size_t side) -> std::optional<double> {
      const double amount = mean(samples.sides, side, &CounterSample::rated_amount);
      if (amount <= 0) return std::nullopt;
      return mean(samples.sides, side, &CounterSample::rated_ms) / amount;
    };
    changes.push_back({counter.first, mean(samples.sides, 0, &CounterSample::amount),
                       mean(samples.sides, 1, &CounterSample::amount), ms_each(0), ms_each(1),
                       samples.estimated, samples.inherited});
  }
  return changes;
}

}  // namespace laptime::detail
