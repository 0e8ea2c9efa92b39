#include "model/diff/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <laptime/profiling/error.hpp>

#include "model/diff/verdict.hpp"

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
