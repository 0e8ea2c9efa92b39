#include "model/diff/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <laptime/profiling/error.hpp>
#include <utility>

#include "model/diff/measured.hpp"
#include "model/diff/student.hpp"
#include "model/median.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

constexpr double chance_of_false_alarm = 0.025;
constexpr double chance_of_false_pass = 0.05;
constexpr double least_share_of_run = 0.001;
constexpr double forgiven_share_of_gain = 0.1;
constexpr double most_forgiven_share_of_run = 0.01;
constexpr double main_share_of_run = 0.1;

bool is_present(const std::vector<Sample>& samples) {
  return std::any_of(samples.begin(), samples.end(),
                     [](const Sample& sample) { return sample.is_present; });
}

/// How many runs lack the region, or list it without ever entering it.
std::size_t absences(const std::vector<Sample>& samples) {
  return static_cast<std::size_t>(
      std::count_if(samples.begin(), samples.end(),
                    [](const Sample& sample) { return sample.calls == 0 && sample.ms == 0.0; }));
}

/// A region that comes and goes anyway must be missing far more often than before.
bool has_vanished(const Match& match) {
  const auto missing = [&](std::size_t side) {
    return static_cast<double>(absences(match.sides[side])) /
           static_cast<double>(match.sides[side].size());
  };
  return missing(1) > missing(0) &&
         (missing(0) == 0 || missing(1) == 1 || missing(1) - missing(0) >= 0.5);
}

/// What a value of the difference means as a change from `before_ms`.
double percent_of(const Difference& difference, double value, double before_ms) {
  constexpr double most = 2e4;
  return 100 * std::min(most, difference.of_logarithms ? std::expm1(std::min(value, std::log(most)))
                                                       : value / std::max(before_ms, 1e-9));
}

class Judge {
 public:
  Judge(const Matches& matches, const DiffOptions& options, Scrutiny scrutiny)
      : matches_(matches),
        options_(options),
        scrutiny_(scrutiny),
        filter_(lower_case(options.filter)),
        // A pass needs every region to pass, so their number does not add to its risk.
        bound_t_(chance_of_false_pass * scrutiny.share_of_risk) {}

  Judgement run() && {
    measure();
    // A region that is below the least change on both sides cannot raise an alarm.
    const auto tested = std::count_if(measured_.begin(), measured_.end(), [&](const Measured& row) {
      return row.larger_ms() >= least_ms(*row.match);
    });
    const double tests_each = scrutiny_.paired ? 2 : 1;
    CriticalT alarm_t(chance_of_false_alarm * scrutiny_.share_of_risk / tests_each /
                      static_cast<double>(std::max<std::ptrdiff_t>(tested, 1)));
    for (Measured& row : measured_) {
      if (row.look_at_fastest(alarm_t, options_.threshold_percent))
        result_.from_fastest.push_back(row.match->short_path);
      RegionChange change = judge(row, alarm_t);
      note_outliers(row);
      // The row of the sum already says if a region appeared, went or did not change.
      const bool adds_news = change.kind == Kind::slower || change.kind == Kind::faster ||
                             (change.noise_percent && change.verdict != DiffVerdict::passed);
      if (!row.match->scale.slowest_rank || adds_news) result_.regions.push_back(std::move(change));
    }
    find_vanished();
    for (auto& outlier : outliers_) result_.outliers.push_back(std::move(outlier.second));
    std::stable_sort(result_.outliers.begin(), result_.outliers.end(),
                     [](const OutlierRun& left, const OutlierRun& right) {
                       return distance_ms(left) > distance_ms(right);
                     });
    std::stable_sort(result_.regions.begin(), result_.regions.end(),
                     [](const RegionChange& left, const RegionChange& right) {
                       return std::abs(left.after_ms - left.before_ms) >
                              std::abs(right.after_ms - right.before_ms);
                     });
    result_.is_settled = is_clearly_slower_ || !is_too_noisy_;
    return std::move(result_);
  }

 private:
  using Kind = RegionChange::Kind;

  static double distance_ms(const OutlierRun& outlier) {
    return std::abs(outlier.ms - outlier.usual_ms);
  }

  /// The executor's label counts only if the filter has a colon, or "host" would match everything.
  bool is_selected(const Match& match) const {
    if (filter_.empty()) return true;
    const bool with_label = filter_.find(':') != std::string::npos;
    return lower_case(with_label ? labelled_path(match.executor, match.path) : match.path)
               .find(filter_) != std::string::npos;
  }

  /// With a filter, the longest region that it selects stands for the run.
  void measure() {
    for (const Match& match : matches_.all) {
      const bool has_figures =
          has_time(match.sides[0]) || has_time(match.sides[1]) || !match.counters.empty();
      if (has_figures && is_selected(match)) measured_.emplace_back(match, scrutiny_.paired);
    }
    if (filter_.empty()) {
      for (const auto& [scale, totals] : matches_.totals)
        run_ms_[scale] = {median_or_zero(totals[0]), median_or_zero(totals[1])};
      return;
    }
    if (measured_.empty())
      throw InputError(fmt::format("the filter \"{}\" matches no region", options_.filter));
    for (const Measured& row : measured_) {
      Sides<double>& longest = run_ms_[row.match->scale];
      for (const std::size_t side : {0, 1})
        longest[side] = std::max(longest[side], row.estimate.ms[side]);
    }
  }

  Sides<double> run_ms(const Match& match) const {
    const auto found = run_ms_.find(match.scale);
    return found == run_ms_.end() ? Sides<double>{} : found->second;
  }

  /// The least change that is called one.
  double least_ms(const Match& match) const {
    const auto [before, after] = run_ms(match);
    return options_.min_ms.value_or(least_share_of_run * std::max(before, after));
  }

  /// The least slowdown that is a regression.
  double least_regression_ms(const Match& match) const {
    if (options_.min_ms || !filter_.empty()) return least_ms(match);
    const auto [before, after] = run_ms(match);
    return std::max(least_ms(match), std::min(forgiven_share_of_gain * (before - after),
                                              most_forgiven_share_of_run * before));
  }

  bool is_allowed(const Match& match, double before_ms, double growth_ms) const {
    const double percent = std::max(options_.threshold_percent, least_change_percent);
    return growth_ms <= before_ms * percent / 100 || growth_ms < least_regression_ms(match);
  }

  RegionChange judge(const Measured& row, CriticalT& alarm_t) {
    const Match& match = *row.match;
    RegionChange change{match.executor,
                        match.path,
                        Kind::unchanged,
                        row.estimate.ms[0],
                        row.estimate.ms[1],
                        row.mean(match.sides, 0, &Sample::calls),
                        row.mean(match.sides, 1, &Sample::calls),
                        {},
                        row.counter_changes()};
    if (match.short_path != match.path) change.short_path = match.short_path;
    bool passes = row.larger_ms() < least_regression_ms(match);
    if (!is_present(match.sides[0])) {
      change.kind = Kind::appeared;
      // It counts through the region or the sum round it, which a filter may have left out.
      passes |= filter_.empty() || (match.parent && is_selected(matches_.all[*match.parent]));
    } else if (!is_present(match.sides[1]) ||
               (change.before_calls > 0 && absences(match.sides[1]) == match.sides[1].size())) {
      change.kind = Kind::went;
      passes = true;
    } else if (row.times[0].empty() || row.times[1].empty() || std::isinf(row.error_ms())) {
      change.kind = Kind::unknown;
    } else {
      if (stands_out(row, alarm_t, change)) {
        change.kind = change.after_ms > change.before_ms ? Kind::slower : Kind::faster;
      }
      if (regresses(row, alarm_t, change)) {
        change.verdict = DiffVerdict::regressed;
        return change;
      }
      passes |= is_shown_within_threshold(row, change);
      is_too_noisy_ |= !passes;
    }
    if (passes) change.verdict = DiffVerdict::passed;
    return change;
  }

  bool stands_out(const Measured& row, CriticalT& alarm_t, RegionChange& change) const {
    const double effect_ms = std::abs(change.after_ms - change.before_ms);
    bool beyond_noise = effect_ms > row.error_ms();
    if (const std::optional<Difference>& difference = row.estimate.difference) {
      const double margin = alarm_t(difference->freedom) * difference->standard_error;
      beyond_noise = std::abs(difference->mean) > margin;
      change.noise_percent = percent_of(*difference, margin, change.before_ms);
    }
    return beyond_noise && 100 * effect_ms >= least_change_percent * change.before_ms &&
           effect_ms >= least_ms(*row.match) && effect_ms > 0;
  }

  bool regresses(const Measured& row, CriticalT& alarm_t, RegionChange& change) {
    const std::optional<Difference>& difference = row.estimate.difference;
    if (difference) change.at_most_percent = at_most_percent(row, change);
    if (change.kind != Kind::slower) return false;
    if ((change.before_ms > 0 && change.percent() <= options_.threshold_percent) ||
        change.after_ms - change.before_ms < least_regression_ms(*row.match)) {
      return false;
    }
    is_too_noisy_ = true;
    if (difference) {
      const double least =
          difference->mean - alarm_t(difference->freedom) * difference->standard_error;
      const double percent = percent_of(*difference, least, change.before_ms);
      is_clearly_slower_ |= change.before_ms == 0 || !is_allowed(*row.match, change.before_ms,
                                                                 change.before_ms * percent / 100);
    }
    return true;
  }

  double at_most_percent(const Measured& row, const RegionChange& change) {
    double percent = change.percent();
    for (const auto& difference : {row.estimate.difference, row.estimate.with_outliers}) {
      if (!difference) continue;
      const double most =
          difference->mean + bound_t_(difference->freedom) * difference->standard_error;
      percent = std::max(percent, percent_of(*difference, most, change.before_ms));
    }
    return percent;
  }

  bool is_shown_within_threshold(const Measured& row, const RegionChange& change) const {
    if (!change.at_most_percent) return false;
    const double growth_ms = std::max(change.after_ms - change.before_ms,
                                      change.before_ms * *change.at_most_percent / 100);
    return is_allowed(*row.match, change.before_ms, growth_ms);
  }

  void note_outliers(const Measured& row) {
    for (const std::size_t side : {0, 1}) {
      for (const std::size_t place : row.estimate.outliers[side]) {
        const std::size_t run = row.runs[side][place];
        OutlierRun here{run_name(options_, side, run), row.match->short_path,
                        row.times[side][place], row.estimate.ms[side]};
        if (distance_ms(here) < least_ms(*row.match)) continue;
        OutlierRun& furthest = outliers_[{side, run}];
        here.regions = ++furthest.regions;
        if (distance_ms(here) >= distance_ms(furthest)) furthest = std::move(here);
      }
    }
  }

  void find_vanished() {
    const auto went = [&](const Match& match) {
      return has_time(match.sides[0]) && has_vanished(match) && is_selected(match);
    };
    std::vector<const Measured*> outermost;
    double share = 0;
    for (const Measured& row : measured_) {
      const Match& match = *row.match;
      if (!went(match) || match.scale.slowest_rank || row.larger_ms() < options_.min_ms.value_or(0))
        continue;
      if (match.is_kernel) continue;  // Its region is still compared, or has gone too.
      // The sum of all executors would count their regions twice.
      if (match.executor.empty() && match.path == all_executors_path) continue;
      if (match.parent && went(matches_.all[*match.parent])) continue;
      outermost.push_back(&row);
      if (row.larger_ms() > 0)
        share += row.larger_ms() / std::max(run_ms(match)[0], row.larger_ms());
    }
    if (share < main_share_of_run) return;
    std::stable_sort(outermost.begin(), outermost.end(), [](const auto* left, const auto* right) {
      return left->larger_ms() > right->larger_ms();
    });
    for (const Measured* row : outermost)
      result_.vanished.push_back({row->match->short_path, absences(row->match->sides[1])});
  }

  const Matches& matches_;
  const DiffOptions& options_;
  Scrutiny scrutiny_;
  std::string filter_;
  CriticalT bound_t_;
  std::vector<Measured> measured_;
  std::map<Scale, Sides<double>> run_ms_;
  std::map<std::pair<std::size_t, std::size_t>, OutlierRun> outliers_;  ///< By side and run.
  bool is_clearly_slower_ = false;
  bool is_too_noisy_ = false;
  Judgement result_;
};

}  // namespace

std::string labelled_path(const std::string& executor, const std::string& path) {
  return executor.empty() ? path : executor + ": " + path;
}

std::string run_name(const DiffOptions& options, std::size_t side, std::size_t run) {
  const std::vector<std::string>& names = side == 0 ? options.names_before : options.names_after;
  if (run < names.size()) return names[run];
  return fmt::format("run {} {}", run + 1, side == 0 ? "before" : "after");
}

Judgement judge_regions(const Matches& matches, const DiffOptions& options, Scrutiny scrutiny) {
  return Judge(matches, options, scrutiny).run();
}

}  // namespace laptime::detail
