#include "diff.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "formats/diff/diff_formats.hpp"

namespace laptime::cli {
namespace {

DiffOptions checked_diff_options(const DiffArguments& arguments) {
  DiffOptions options;
  options.threshold_percent = arguments.fail_above_percent.value_or(options.threshold_percent);
  options.filter = arguments.filter;
  options.min_ms = arguments.min_ms;
  const auto is_amount = [](double value) { return std::isfinite(value) && value >= 0; };
  if (!is_amount(options.threshold_percent))
    throw InputError("--fail-above must be a percentage, not negative");
  if (!is_amount(options.min_ms.value_or(0)))
    throw InputError("--min-ms must be a finite number, not negative");
  if (!is_amount(arguments.max_seconds) || arguments.max_seconds == 0)
    throw InputError("--max-seconds must be a finite number above 0");
  return options;
}

ExitStatus status_of_gate(const Diff& diff, const DiffArguments& arguments) {
  if (arguments.strict && diff.verdict == DiffVerdict::inconclusive) return inconclusive;
  // A slowdown fails the gate even between runs that are unlike, where the verdict is inconclusive.
  const bool is_slower = std::any_of(
      diff.regions.begin(), diff.regions.end(),
      [](const RegionChange& change) { return change.verdict == DiffVerdict::regressed; });
  return is_slower && (arguments.fail_above_percent || arguments.strict) ? regression : done;
}

}  // namespace

ExitStatus run_diff(const DiffArguments& arguments) {
  const DiffOptions options = checked_diff_options(arguments);
  const Diff diff =
      arguments.run ? diff_of_commands(arguments, options) : diff_of_files(arguments, options);
  if (arguments.format == "json") {
    detail::write_diff_json(std::cout, diff);
  } else if (arguments.format == "markdown") {
    detail::write_diff_markdown(std::cout, diff);
  } else {
    std::cout << diff;
  }
  return status_of_gate(diff, arguments);
}

}  // namespace laptime::cli
