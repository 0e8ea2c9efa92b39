#include "formats/diff/diff_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/diff/judge.hpp"
#include "model/text.hpp"

namespace laptime::detail {
namespace {

std::string relative_change(double before, double after) {
  constexpr double rounding = 1e-12;
  if (before <= 0) return "-";
  if (std::abs(after - before) <= rounding * before) return "same";
  if (after > 10 * before) return format_number(after / before) + "x";
  return fmt::format("{:+.1f}%", 100 * (after / before - 1));
}

/// No change stands out, but the noise could hide a regression.
bool is_unclear(const RegionChange& change) {
  return change.kind == RegionChange::Kind::unchanged && change.at_most_percent &&
         change.verdict == DiffVerdict::inconclusive;
}

std::vector<std::string> cells_of(const RegionChange& change) {
  using Change = RegionChange::Kind;
  const auto duration = [&](double ms, Change absent) {
    return change.kind == absent || (change.kind == Change::unknown && ms == 0)
               ? "-"
               : format_duration(ms);
  };
  std::vector<std::string> cells{is_unclear(change) ? "unclear" : name_of(change.kind),
                                 duration(change.before_ms, Change::appeared),
                                 duration(change.after_ms, Change::went)};
  if (change.kind == Change::appeared || change.kind == Change::went ||
      change.kind == Change::unknown)
    return cells;
  const bool has_calls = change.before_calls > 0 && change.after_calls > 0;
  cells.insert(cells.end(),
               {relative_change(change.before_ms, change.after_ms),
                relative_change(change.before_calls, change.after_calls),
                has_calls ? relative_change(change.before_ms / change.before_calls,
                                            change.after_ms / change.after_calls)
                          : "-",
                change.noise_percent ? format_number(*change.noise_percent) + '%' : ""});
  return cells;
}

std::string describe_runs(const Diff& diff) {
  if (diff.runs_before == 1 && diff.runs_after == 1) {
    return std::string(
               "With one run a side the noise is unknown: any of these changes may be chance. ") +
           (diff.paired ? "Allow more time to tell." : "Compare folders of repeated runs to tell.");
  }
  return (diff.paired ? fmt::format("Trimmed means of {} pairs of runs.", diff.runs_before)
                      : fmt::format("Means of {} run(s) before and {} after.", diff.runs_before,
                                    diff.runs_after)) +
         " Noise is the smallest change that stands out from their spread.";
}

void add_outliers(const Diff& diff, std::vector<std::string>& paragraphs) {
  constexpr std::size_t most = 4;
  for (std::size_t index = 0; index < std::min(most, diff.outliers.size()); ++index) {
    const OutlierRun& outlier = diff.outliers[index];
    paragraphs.push_back(
        fmt::format("Outlier: {} is left out of {} row(s); its \"{}\" took {} against {}.",
                    outlier.run, outlier.regions, outlier.path, format_duration(outlier.ms),
                    format_duration(outlier.usual_ms)));
  }
  if (diff.outliers.size() > most) {
    paragraphs.push_back(fmt::format("{} more run(s) are outliers in some row, by less.",
                                     diff.outliers.size() - most));
  }
}

/// Lists the counters whose count or region changed, under their region.
void add_counters(const RegionChange& change, const std::string& name, DiffTable& table) {
  bool is_named = false;
  for (const CounterChange& counter : change.counters) {
    constexpr double rounding = 1e-12;
    const bool is_same =
        std::abs(counter.after - counter.before) <= rounding * std::abs(counter.before);
    if (counter.inherited || (is_same && change.kind == RegionChange::Kind::unchanged)) continue;
    if (!is_named) table.rows.push_back({0, name, {}});
    is_named = true;
    const std::string mark = estimate_mark(counter.estimated);
    const auto cost = [&](const std::optional<double>& ms) {
      return ms ? mark + format_unit_cost(*ms) : "-";
    };
    table.rows.push_back(
        {1,
         counter.name,
         {format_count(counter.before), format_count(counter.after),
          is_same ? "same" : relative_change(counter.before, counter.after),
          cost(counter.before_ms_each), cost(counter.after_ms_each),
          counter.before_ms_each && counter.after_ms_each
              ? mark + relative_change(*counter.before_ms_each, *counter.after_ms_each)
              : "-"}});
  }
}

std::string describe_unchanged(const RegionChange& largest, std::size_t count, std::size_t all) {
  std::string summary = fmt::format("{} of {} region(s) show no change", count, all);
  if (largest.noise_percent) {
    summary +=
        fmt::format(" beyond noise; the nearest is \"{}\" at {}, with noise of {}%",
                    shown_path(largest), relative_change(largest.before_ms, largest.after_ms),
                    format_number(*largest.noise_percent));
  }
  return summary + '.';
}

}  // namespace

const char* name_of(RegionChange::Kind kind) {
  constexpr std::array names{"unchanged", "slower", "faster", "appeared", "went", "unknown"};
  return names[static_cast<std::size_t>(kind)];
}

DiffText text_of(const Diff& diff) {
  DiffText text{
      {describe_runs(diff)},
      {"Region", {"Verdict", "Before", "After", "Total", "Calls", "Per call", "Noise"}, {}},
      {"Counter", {"Before", "After", "Count", "Each before", "Each after", "Each"}, {}},
      {}};
  for (const std::string& warning : diff.warnings) text.opening.push_back("Warning: " + warning);
  add_outliers(diff, text.opening);

  const std::string* label = nullptr;
  bool several_executors = false;
  for (const RegionChange& change : diff.regions) {
    if (change.executor.empty()) continue;
    several_executors |= label != nullptr && *label != change.executor;
    label = &change.executor;
  }
  constexpr std::size_t most_unclear = 10;
  std::size_t unclear = 0;
  std::vector<const RegionChange*> unchanged;
  for (const RegionChange& change : diff.regions) {
    const std::string name =
        labelled_path(several_executors ? change.executor : "", shown_path(change));
    add_counters(change, name, text.counters);
    if (is_unclear(change) && ++unclear > most_unclear) continue;
    // More calls that are each quicker can leave the total as it was.
    if (change.kind == RegionChange::Kind::unchanged && !is_unclear(change) &&
        change.before_calls == change.after_calls) {
      unchanged.push_back(&change);
    } else {
      text.regions.rows.push_back(
          {0, name, cells_of(change), change.verdict == DiffVerdict::regressed});
    }
  }
  if (unclear > 0) {
    text.closing.push_back(fmt::format(
        "{} region(s) are unclear{}: noise could hide a slowdown of over {}%. More runs would "
        "tell; --min-ms or --filter leaves out regions that do not matter.",
        unclear, unclear > most_unclear ? fmt::format(" ({} are listed)", most_unclear) : "",
        diff.threshold_percent));
  }
  if (!unchanged.empty())
    text.closing.push_back(
        describe_unchanged(*unchanged.front(), unchanged.size(), diff.regions.size()));
  return text;
}

}  // namespace laptime::detail
