#include "model/diff/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/diff/judge.hpp"

namespace laptime {
namespace detail {
namespace {

using Changes = std::vector<const RegionChange*>;

/// A long path loses its outer names, so that the verdict fits on one line.
std::string quoted_briefly(const std::string& path) {
  constexpr std::size_t most = 28;
  constexpr std::string_view separator = " > ";
  std::size_t cut =
      path.size() <= most ? std::string::npos : path.find(separator, path.size() - most + 3);
  if (path.size() > most && cut == std::string::npos) cut = path.rfind(separator);
  return '"' + (cut == std::string::npos ? path : "..." + path.substr(cut)) + '"';
}

template <class Condition>
Changes changes_where(const Diff& diff, Condition condition) {
  Changes found;
  for (const RegionChange& change : diff.regions) {
    if (condition(change)) found.push_back(&change);
  }
  return found;
}

std::string first_and_others(const std::string& path, std::size_t count) {
  return quoted_briefly(path) + (count > 1 ? fmt::format(" and {} more", count - 1) : "");
}

std::string describe_regressions(const Diff& diff, const Changes& regressed) {
  const RegionChange& worst = **std::max_element(
      regressed.begin(), regressed.end(),
      [](const auto* left, const auto* right) { return left->percent() < right->percent(); });
  return fmt::format("{} row(s) got more than {}% slower; worst regression: {}", regressed.size(),
                     diff.threshold_percent, quoted_briefly(shown_path(worst)));
}

std::string describe_vanished(const Diff& diff, const std::vector<VanishedRegion>& vanished) {
  const VanishedRegion& largest = vanished.front();
  return first_and_others(largest.path, vanished.size()) + " vanished" +
         (largest.runs < diff.runs_after
              ? fmt::format(" in {} of {} runs", largest.runs, diff.runs_after)
              : "");
}

void add_doubts(Diff& diff) {
  const auto add = [&](auto condition, const std::string& doubt) {
    const Changes open = changes_where(diff, [&](const RegionChange& change) {
      return change.verdict == DiffVerdict::inconclusive && condition(change);
    });
    if (!open.empty())
      diff.reasons.push_back(first_and_others(shown_path(*open.front()), open.size()) + ' ' +
                             doubt);
  };
  using Kind = RegionChange::Kind;
  const bool single_runs = diff.runs_before == 1 && diff.runs_after == 1;
  if (single_runs) diff.reasons.emplace_back("one run a side cannot tell a change from noise");
  add([](const RegionChange& change) { return change.kind == Kind::appeared; },
      "appeared, with nothing to compare");
  add(
      [&](const RegionChange& change) {
        return change.kind == Kind::unknown ||
               (!single_runs && change.kind != Kind::appeared && !change.at_most_percent);
      },
      "cannot be judged");
  add([](const RegionChange& change) { return change.at_most_percent.has_value(); },
      fmt::format("may be over {}% slower: too noisy", diff.threshold_percent));
}

}  // namespace

void give_verdict(Diff& diff, const std::vector<std::string>& obstacles,
                  const std::vector<VanishedRegion>& vanished) {
  const Changes regressed = changes_where(
      diff, [](const RegionChange& change) { return change.verdict == DiffVerdict::regressed; });
  diff.reasons = obstacles;
  if (!regressed.empty()) diff.reasons.push_back(describe_regressions(diff, regressed));
  if (!vanished.empty()) diff.reasons.push_back(describe_vanished(diff, vanished));
  if (regressed.empty()) add_doubts(diff);
  if (diff.regions.empty()) diff.reasons.emplace_back("no region has a time");

  if (!diff.reasons.empty()) {
    diff.verdict = obstacles.empty() && !regressed.empty() ? DiffVerdict::regressed
                                                           : DiffVerdict::inconclusive;
    return;
  }
  diff.verdict = DiffVerdict::passed;
  const double threshold = std::max(diff.threshold_percent, least_change_percent);
  const std::size_t forgiven = diff.regressions(threshold).size();
  diff.reasons.push_back(
      forgiven == 0
          ? fmt::format("no region got more than {}% slower", threshold)
          : fmt::format(
                "{} row(s) got more than {}% slower, but by little beside what the run gained",
                forgiven, threshold));
}

}  // namespace detail

const char* to_string(DiffVerdict verdict) noexcept {
  switch (verdict) {
    case DiffVerdict::passed:
      return "passed";
    case DiffVerdict::regressed:
      return "regressed";
    case DiffVerdict::inconclusive:
      break;
  }
  return "inconclusive";
}

}  // namespace laptime
