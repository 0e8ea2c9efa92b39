#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <laptime/profiling/diff.hpp>
#include <ostream>

#include "formats/text/grid.hpp"
#include "model/text.hpp"

namespace laptime {
namespace {

using Kind = RegionChange::Kind;

std::string relative_change(double before, double after) {
  if (before <= 0) return "-";
  if (before == after) return "same";
  if (after > 10 * before) return detail::format_number(after / before) + "x";
  return fmt::format("{:+.1f}%", 100 * (after / before - 1));
}

std::vector<std::string> cells_of(const RegionChange& change) {
  constexpr std::array verdicts{"unchanged", "slower", "faster", "appeared", "went", "unknown"};
  const auto duration = [&](double ms, Kind absent) {
    return change.kind == absent || (change.kind == Kind::unknown && ms == 0)
               ? "-"
               : detail::format_duration(ms);
  };
  std::vector<std::string> cells{verdicts[static_cast<std::size_t>(change.kind)],
                                 duration(change.before_ms, Kind::appeared),
                                 duration(change.after_ms, Kind::went)};
  if (change.kind == Kind::appeared || change.kind == Kind::went || change.kind == Kind::unknown)
    return cells;
  const bool has_calls = change.before_calls > 0 && change.after_calls > 0;
  cells.insert(cells.end(),
               {relative_change(change.before_ms, change.after_ms),
                relative_change(change.before_calls, change.after_calls),
                has_calls ? relative_change(change.before_ms / change.before_calls,
                                            change.after_ms / change.after_calls)
                          : "-",
                change.noise_percent ? detail::format_number(*change.noise_percent) + '%' : ""});
  return cells;
}

/// Lists the counters whose count or region changed, under their regions.
template <class NameOf>
void write_counter_changes(std::ostream& out, const Diff& diff, NameOf name_of) {
  detail::Grid grid("Counter", {"Before", "After", "Count", "Each before", "Each after", "Each"});
  const RegionChange* listed = nullptr;
  for (const RegionChange& change : diff.regions) {
    for (const CounterChange& counter : change.counters) {
      constexpr double rounding = 1e-12;
      const bool is_same =
          std::abs(counter.after - counter.before) <= rounding * std::abs(counter.before);
      if (counter.inherited || (is_same && change.kind == Kind::unchanged)) continue;
      if (listed != &change) grid.add_row(0, name_of(change), {});
      listed = &change;
      const std::string mark = counter.estimated ? "~" : "";
      const auto cost = [&](const std::optional<double>& ms) {
        return ms ? mark + detail::format_unit_cost(*ms) : "-";
      };
      grid.add_row(1, counter.name,
                   {detail::format_count(counter.before), detail::format_count(counter.after),
                    is_same ? "same" : relative_change(counter.before, counter.after),
                    cost(counter.before_ms_each), cost(counter.after_ms_each),
                    counter.before_ms_each && counter.after_ms_each
                        ? mark + relative_change(*counter.before_ms_each, *counter.after_ms_each)
                        : "-"});
    }
  }
  if (listed != nullptr) grid.write(out << '\n');
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Diff& diff) {
  const bool single_runs = diff.runs_before == 1 && diff.runs_after == 1;
  detail::write_wrapped(
      out, single_runs
               ? "With one run a side the noise is unknown: any of these changes may be chance. "
                 "Compare folders of repeated runs to tell."
               : fmt::format("Means of {} run(s) before and {} after. Noise is the smallest change "
                             "that stands out from their spread.",
                             diff.runs_before, diff.runs_after));
  for (const std::string& warning : diff.warnings)
    detail::write_wrapped(out, "Warning: " + warning);
  const bool several_executors = std::any_of(
      diff.regions.begin(), diff.regions.end(),
      [&](const auto& change) { return change.executor != diff.regions.front().executor; });
  const auto name_of = [&](const RegionChange& change) {
    return several_executors && !change.executor.empty() ? change.executor + ": " + change.path
                                                         : change.path;
  };
  detail::Grid grid("Region",
                    {"Verdict", "Before", "After", "Total", "Calls", "Per call", "Noise"});
  std::size_t unchanged = 0;
  const RegionChange* largest_unchanged = nullptr;
  for (const RegionChange& change : diff.regions) {
    // More calls that are each quicker can leave the total as it was.
    if (change.kind == Kind::unchanged && change.before_calls == change.after_calls) {
      if (unchanged++ == 0) largest_unchanged = &change;
    } else {
      grid.add_row(0, name_of(change), cells_of(change));
    }
  }
  if (unchanged < diff.regions.size()) {
    out << '\n';
    grid.write(out);
  }
  write_counter_changes(out, diff, name_of);
  if (largest_unchanged == nullptr) return out;
  std::string summary =
      fmt::format("{} of {} region(s) show no change", unchanged, diff.regions.size());
  if (largest_unchanged->noise_percent) {
    summary += fmt::format(
        " beyond noise; the nearest is \"{}\" at {}, with noise of {}%", largest_unchanged->path,
        relative_change(largest_unchanged->before_ms, largest_unchanged->after_ms),
        detail::format_number(*largest_unchanged->noise_percent));
  }
  out << '\n';
  detail::write_wrapped(out, summary + '.');
  return out;
}

}  // namespace laptime
