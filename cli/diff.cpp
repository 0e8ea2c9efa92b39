#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <laptime/profiling/diff.hpp>

#include "commands.hpp"
#include "formats/formats.hpp"
#include "output.hpp"

namespace laptime::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> profiles_in(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const bool is_hidden = entry.path().filename().native().front() == '.';
    const detail::Format* format = detail::format_named_by(entry.path());
    if (!is_hidden && format != nullptr && format->is_profile()) {
      files.push_back(entry.path());
    }
  }
  if (files.empty()) throw InputError(folder.string() + " holds no .json profile");
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<Profile> load_runs(const fs::path& path) {
  std::vector<Profile> runs;
  for (const fs::path& file : fs::is_directory(path) ? profiles_in(path) : std::vector{path}) {
    runs.push_back(Profile::load(file));
    for (ExecutorProfile& executor : runs.back().executors) executor.timeline = {};
  }
  return runs;
}

}  // namespace

ExitStatus run_diff(const DiffArguments& arguments) {
  const std::optional<double> limit = arguments.fail_above_percent;
  if (limit && !(std::isfinite(*limit) && *limit >= 0)) {
    throw InputError("--fail-above must be a percentage, not negative");
  }
  const std::vector<Profile> before = load_runs(arguments.before);
  const Diff diff = compare(before, load_runs(arguments.after));
  std::cout << diff;
  if (!limit) return done;
  const std::vector<RegionChange> slower = diff.regressions(*limit);
  if (slower.empty()) return done;
  std::cout << '\n';
  print_field("regression",
              fmt::format("{} row(s) got more than {}% slower", slower.size(), *limit));
  return regression;
}

}  // namespace laptime::cli
