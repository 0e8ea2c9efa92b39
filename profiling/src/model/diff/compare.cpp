#include "model/diff/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <laptime/profiling/error.hpp>

#include "model/diff/verdict.hpp"
#include "model/text.hpp"
#include "model/whole_run.hpp"

namespace laptime {
namespace detail {
namespace {

Runs sections_to_compare(const std::vector<Profile>& profiles, const char* side,
                         bool needs_regions) {
  Runs runs;
  for (const Profile& profile : profiles) {
    std::vector<Section> sections = make_sections(profile);
    sections.erase(std::remove_if(sections.begin(), sections.end(),
                                  [](const Section& section) { return section.is_empty(); }),
                   sections.end());
    if (sections.empty() && needs_regions)
      throw InputError(fmt::format("a profile from {} has no regions to compare", side));
    runs.push_back(std::move(sections));
  }
  if (runs.empty()) throw InputError(fmt::format("there is no profile from {}", side));
  return runs;
}

/// A slowdown outside every region shows only in the wall times that the profiles saved. Those may
/// include waiting that is no fault of the program, so they only keep the gate from passing.
void check_saved_wall_times(Diff& diff, const ProfileSides& profiles, const DiffOptions& options) {
  RunTimes wall_ms;
  for (const std::size_t side : {0, 1}) {
    for (const Profile& profile : *profiles[side]) {
      const std::optional<WholeRun> run = whole_run(profile);
      if (!run || !(run->most.wall_ms > 0) || std::isinf(run->most.wall_ms)) return;
      wall_ms[side].push_back(run->most.wall_ms);
    }
  }
  Matches matches;
  add_wall_times(matches, wall_ms);
  const RegionChange wall = judge_regions(matches, options, {}).regions.at(0);
  if (wall.verdict != DiffVerdict::regressed) return;
  diff.warnings.push_back(fmt::format("The wall time grew from {} to {}.",
                                      format_duration(wall.before_ms),
                                      format_duration(wall.after_ms)));
  if (diff.verdict != DiffVerdict::passed) return;
  diff.verdict = DiffVerdict::inconclusive;
  diff.reasons = {fmt::format("the wall time grew by {:.0f}%, but no region did", wall.percent())};
}

/// A solve that stopped early has not become faster.
void withdraw_gains(Diff& diff) {
  for (RegionChange& change : diff.regions) {
    if (change.kind != RegionChange::Kind::faster) continue;
    change.kind = RegionChange::Kind::unknown;
    change.verdict = DiffVerdict::inconclusive;
  }
}

}  // namespace

void check_diff_options(const DiffOptions& options) {
  const auto is_amount = [](double value) { return std::isfinite(value) && value >= 0; };
  if (!is_amount(options.threshold_percent))
    throw InputError("the threshold of a diff must be a percentage, not negative");
  if (!is_amount(options.min_ms.value_or(0)))
    throw InputError("the floor of a diff must be a number of milliseconds, not negative");
}

Comparison compare_runs(const ProfileSides& profiles, const DiffOptions& options, Scrutiny scrutiny,
                        const RunTimes* wall_ms) {
  check_diff_options(options);
  const Sides<Runs> sections{sections_to_compare(*profiles[0], "before", wall_ms == nullptr),
                             sections_to_compare(*profiles[1], "after", wall_ms == nullptr)};
  Matches matches = match_runs(sections);
  const bool has_regions = !matches.all.empty();
  if (wall_ms != nullptr) add_wall_times(matches, *wall_ms);
  Judgement judgement = judge_regions(matches, options, scrutiny);
  Likeness likeness = compare_circumstances(profiles, sections, options);

  Diff diff{profiles[0]->size(), profiles[1]->size(), std::move(judgement.regions),
            std::move(likeness.warnings)};
  diff.threshold_percent = options.threshold_percent;
  diff.outliers = std::move(judgement.outliers);
  diff.paired = scrutiny.paired;
  if (!has_regions)
    diff.warnings.emplace_back(
        "Neither command recorded a region, so only wall times are compared.");
  if (std::any_of(diff.regions.begin(), diff.regions.end(), [](const RegionChange& change) {
        return change.kind == RegionChange::Kind::unknown;
      })) {
    diff.warnings.emplace_back(
        "Rows marked unknown cannot be judged: a side has no time for them, or an estimate with no "
        "error bound.");
  }
  if (const std::vector<std::string>& paths = judgement.from_fastest; !paths.empty()) {
    diff.warnings.push_back(
        fmt::format("Many runs were disturbed, so {} row(s), such as \"{}\", compare the fastest "
                    "of every three.",
                    paths.size(), paths.front()));
  }
  give_verdict(diff, likeness.obstacles, judgement.vanished);
  if (likeness.solve_gave_up) withdraw_gains(diff);
  if (wall_ms == nullptr && options.filter.empty() && diff.verdict != DiffVerdict::regressed)
    check_saved_wall_times(diff, profiles, options);
  return {std::move(diff), judgement.is_settled};
}

}  // namespace detail

Diff compare(const std::vector<Profile>& before, const std::vector<Profile>& after) {
  return compare(before, after, {});
}

Diff compare(const std::vector<Profile>& before, const std::vector<Profile>& after,
             const DiffOptions& options) {
  return detail::compare_runs({&before, &after}, options, {}, nullptr).diff;
}

std::vector<RegionChange> Diff::regressions(double percent) const {
  std::vector<RegionChange> slower;
  std::copy_if(regions.begin(), regions.end(), std::back_inserter(slower),
               [&](const RegionChange& change) {
                 return change.kind == RegionChange::Kind::slower &&
                        (change.before_ms == 0 || change.percent() > percent);
               });
  return slower;
}

}  // namespace laptime
