#pragma once

#include <algorithm>

#include "support/checks.hpp"

namespace laptime::test {

/// Runs scenario_program in a folder of its own.
class ScenarioTest : public testing::Test {
 protected:
  /// The status of a program that died of a signal is 128 plus its number.
  Outcome play(const std::string& scenario, const std::string& variables = "") {
    return run(folder, "ulimit -c 0; env LAPTIME_PROFILE=run.json " + variables +
                           " scenario_program " + scenario + "; exit $?");
  }

  std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
      names.push_back(entry.path().filename());
    }
    std::sort(names.begin(), names.end());
    return names;
  }

  Profile saved(const std::string& name = "run.json") const { return Profile::load(folder / name); }

  /// The calls of the outermost region `name`, in all files together.
  std::uint64_t calls_in_all_files(const std::string& name) const {
    std::uint64_t calls = 0;
    for (const std::string& file : files()) {
      for (const ExecutorProfile& executor : saved(file).executors) {
        if (const Region* region = executor.find({name})) calls += region->calls;
      }
    }
    return calls;
  }

  Scratch folder;
};

}  // namespace laptime::test
