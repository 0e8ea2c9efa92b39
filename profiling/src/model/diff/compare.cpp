#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <laptime/profiling/diff.hpp>
#include <laptime/profiling/error.hpp>
#include <numeric>
#include <set>

#include "model/diff/matching.hpp"
#include "model/diff/noise.hpp"

namespace laptime {
namespace {

using detail::Match;
using detail::Runs;
using detail::Section;
using Kind = RegionChange::Kind;

// Smaller changes are called unchanged, however steady the runs.
constexpr double least_relative_change = 0.01;
constexpr double least_share_of_run = 0.001;

double mean(const std::vector<double>& values) {
  return values.empty() ? 0
                        : std::accumulate(values.begin(), values.end(), 0.0) /
                              static_cast<double>(values.size());
}

std::vector<CounterChange> counter_changes(const Match& match) {
  std::vector<CounterChange> changes;
  for (const auto& counter : match.counters) {
    const detail::CounterSamples& samples = counter.second;
    const auto ms_each = [&](std::size_t side) -> std::optional<double> {
      if (samples.rated_amount[side] <= 0) return std::nullopt;
      return samples.rated_ms[side] / samples.rated_amount[side];
    };
    changes.push_back({counter.first, samples.mean_amount[0], samples.mean_amount[1], ms_each(0),
                       ms_each(1), samples.estimated, samples.inherited});
  }
  return changes;
}

RegionChange judge(const Match& match, detail::NoiseTest& noise, double least_ms) {
  const auto& [before, after] = match.sides;
  RegionChange change{match.executor,        match.path,         Kind::unchanged,   mean(before.ms),
                      mean(after.ms),        mean(before.calls), mean(after.calls), {},
                      counter_changes(match)};
  if (before.runs_with_region == 0 || after.runs_with_region == 0) {
    change.kind = before.runs_with_region == 0 ? Kind::appeared : Kind::went;
    return change;
  }
  if (before.ms.empty() || after.ms.empty() || std::isinf(before.error_ms + after.error_ms)) {
    change.kind = Kind::unknown;
    return change;
  }
  const double effect_ms = std::abs(change.after_ms - change.before_ms);
  bool stands_out = effect_ms > before.error_ms + after.error_ms;
  if (const auto verdict = noise.judge(before.ms, after.ms)) {
    stands_out = verdict->stands_out;
    change.noise_percent = 100 * verdict->noise;
  }
  if (stands_out && effect_ms >= least_relative_change * change.before_ms &&
      effect_ms >= least_ms) {
    change.kind = change.after_ms > change.before_ms ? Kind::slower : Kind::faster;
  }
  return change;
}

std::vector<RegionChange> judge_all(const detail::Matches& matches) {
  const auto least_ms = [&](const Match& match) {
    const detail::Longest& longest =
        match.of_process ? matches.longest_of_process : matches.longest;
    return least_share_of_run * (match.of_slowest_rank ? longest.rank_ms : longest.run_ms);
  };
  // A region that is below the least change on both sides cannot raise an alarm.
  detail::NoiseTest noise(static_cast<std::size_t>(
      std::count_if(matches.all.begin(), matches.all.end(), [&](const Match& match) {
        return std::max(mean(match.sides[0].ms), mean(match.sides[1].ms)) >= least_ms(match);
      })));
  std::vector<RegionChange> changes;
  for (const Match& match : matches.all) {
    RegionChange change = judge(match, noise, least_ms(match));
    // The row of the sum already says if a region appeared, went or did not change.
    if (!match.of_slowest_rank || change.kind == Kind::slower || change.kind == Kind::faster) {
      changes.push_back(std::move(change));
    }
  }
  return changes;
}

/// The distinct values of `describe(section)` over a side, as one text. The process profiler and
/// executors that have only a timer or spans count only in a run that has nothing else.
template <class Describe>
std::string distinct(const Runs& runs, Describe describe) {
  std::set<std::string> values;
  for (const std::vector<Section>& run : runs) {
    const bool has_others = std::any_of(run.begin(), run.end(), detail::is_summed);
    for (const Section& section : run) {
      if (!has_others || detail::is_summed(section)) values.insert(describe(section));
    }
  }
  std::string text;
  for (const std::string& value : values) text.append(text.empty() ? "" : ", ").append(value);
  return text;
}

/// True if a folder that should hold repeated runs holds the files of one run's ranks instead.
bool runs_are_different_ranks(const std::vector<Profile>& runs) {
  std::set<int> lowest_ranks;
  for (const Profile& run : runs) {
    lowest_ranks.insert(
        std::min_element(run.executors.begin(), run.executors.end(),
                         [](const auto& left, const auto& right) { return left.rank < right.rank; })
            ->rank);
  }
  return lowest_ranks.size() > 1;
}

Runs sections_to_compare(const std::vector<Profile>& profiles, const char* side) {
  Runs runs;
  for (const Profile& profile : profiles) {
    std::vector<Section> sections = detail::make_sections(profile);
    sections.erase(std::remove_if(sections.begin(), sections.end(),
                                  [](const Section& section) { return section.is_empty(); }),
                   sections.end());
    if (sections.empty())
      throw InputError(fmt::format("a profile from {} has no regions to compare", side));
    runs.push_back(std::move(sections));
  }
  if (runs.empty()) throw InputError(fmt::format("there is no profile from {}", side));
  return runs;
}

}  // namespace

Diff compare(const std::vector<Profile>& before, const std::vector<Profile>& after) {
  const std::array sides{sections_to_compare(before, "before"),
                         sections_to_compare(after, "after")};
  Diff diff{before.size(), after.size(), {}, {}};
  const auto differs = [&](const char* what, auto describe) {
    const std::string old_text = distinct(sides[0], describe);
    const std::string new_text = distinct(sides[1], describe);
    if (old_text != new_text) {
      diff.warnings.push_back(
          fmt::format("The {} differ: {} before, {} after.", what, old_text, new_text));
    }
    return old_text != new_text;
  };
  differs("devices", [](const Section& section) { return section.summary.device; });
  differs("numbers of ranks", [](const Section& section) { return std::to_string(section.ranks); });
  differs("executors", [](const Section& section) { return section.summary.label; });
  const auto clocks = [](const Section& section) {
    return section.has_both_clocks() ? "host with device on lanes" : section.clock();
  };
  if (differs("clocks", clocks)) {
    diff.warnings.back() += " Host times are compared where a run has no device times.";
  }

  if (runs_are_different_ranks(before) || runs_are_different_ranks(after)) {
    diff.warnings.emplace_back(
        "Profiles of different ranks are taken for repeated runs. Join each run's ranks first, "
        "with `laptime report rank*.json --output run.json`.");
  }

  diff.regions = judge_all(detail::match_runs(sides));
  if (std::any_of(diff.regions.begin(), diff.regions.end(),
                  [](const RegionChange& change) { return change.kind == Kind::unknown; })) {
    diff.warnings.emplace_back(
        "Rows marked unknown cannot be judged: a side has no time for them, or an estimate with no "
        "error bound.");
  }
  std::stable_sort(diff.regions.begin(), diff.regions.end(),
                   [](const auto& left, const auto& right) {
                     return std::abs(left.after_ms - left.before_ms) >
                            std::abs(right.after_ms - right.before_ms);
                   });
  return diff;
}

std::vector<RegionChange> Diff::regressions(double percent) const {
  std::vector<RegionChange> slower;
  std::copy_if(
      regions.begin(), regions.end(), std::back_inserter(slower), [&](const RegionChange& change) {
        return change.kind == Kind::slower && (change.before_ms == 0 || change.percent() > percent);
      });
  return slower;
}

}  // namespace laptime
