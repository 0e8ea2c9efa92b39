// Measures how often a diff of independent reruns raises a false alarm, and how often it names a
// region that does 20% more work. Every run is a process of its own.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <laptime/profiling/diff.hpp>

#include "solve.hpp"

namespace {

using namespace laptime;
using bench::FixedSolve;

constexpr int trials = 40;
constexpr int runs_per_side = 5;

void workload(int smoothing_iterations) {
  const auto executor = HostExecutor::create();
  FixedSolve pressure(executor, poisson2d(40), 60);
  FixedSolve smooth(executor, poisson2d(32), smoothing_iterations);
  executor->enable_profiling();
  for (int step = 0; step < 200; ++step) {
    const auto region = executor->region("step");
    for (auto [name, solve] : {std::pair{"pressure", &pressure}, {"smooth", &smooth}}) {
      const auto phase = executor->region(name);
      (*solve)();
    }
  }
  std::cout << executor->profile().to_json();
}

Profile rerun(int smoothing_iterations) {
  const std::string command = fmt::format(
      "'{}' {}", std::filesystem::read_symlink("/proc/self/exe").string(), smoothing_iterations);
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  if (pipe == nullptr) throw std::runtime_error("cannot start " + command);
  std::string json;
  for (int letter = 0; (letter = std::fgetc(pipe.get())) != EOF;) json += static_cast<char>(letter);
  return Profile::from_json(json);
}

void run_trials() {
  int single_alarms = 0;
  int false_alarms = 0;
  int named = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::vector<Profile> before(runs_per_side);
    std::vector<Profile> same(runs_per_side);
    std::vector<Profile> slower(runs_per_side);
    for (Profile& run : before) run = rerun(50);
    for (Profile& run : same) run = rerun(50);
    for (Profile& run : slower) run = rerun(60);
    single_alarms += compare({before[0]}, {same[0]}).regressions(5).empty() ? 0 : 1;
    false_alarms += compare(before, same).regressions(5).empty() ? 0 : 1;
    const std::vector<RegionChange> found = compare(before, slower).regressions(5);
    named +=
        static_cast<int>(std::count_if(found.begin(), found.end(), [](const RegionChange& change) {
          return change.path == "step > smooth";
        }));
  }
  fmt::print(
      "diff --fail-above 5, in {} trials:\n"
      "  false alarms with single runs: {}\n"
      "  false alarms with {} runs a side: {}\n"
      "  a region with 20% more work named, with {} runs a side: {}\n",
      trials, single_alarms, runs_per_side, false_alarms, runs_per_side, named);
}

}  // namespace

int main(int count, char** words) try {
  count > 1 ? workload(std::stoi(words[1])) : run_trials();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
