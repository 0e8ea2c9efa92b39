// Measures how often `laptime diff --run` raises a false alarm, and how often it names a region
// that does 20% more work: first alone, then beside a busy process.
//
//   laptime_diff_trials [TRIALS [SECONDS_FOR_EACH_DIFF]]

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <laptime/profiling/region.hpp>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <vector>

namespace {

constexpr int usual_iterations = 50;
constexpr int slower_iterations = 60;

/// Jacobi's method for Poisson's equation on a square.
class Relaxation {
 public:
  explicit Relaxation(std::size_t side) : side_(side), values_(side * side), next_(side * side) {}

  void run(const char* name, int iterations) {
    const laptime::ScopedRegion region{name};
    for (int iteration = 0; iteration < iterations; ++iteration) sweep();
  }

  double centre() const { return values_[side_ / 2 * (side_ + 1)]; }

 private:
  void sweep() {
    const laptime::ScopedRegion region{"sweep"};
    for (std::size_t row = 1; row + 1 < side_; ++row) {
      for (std::size_t at = row * side_ + 1; at + 1 < (row + 1) * side_; ++at) {
        next_[at] =
            (1 + values_[at - 1] + values_[at + 1] + values_[at - side_] + values_[at + side_]) / 4;
      }
    }
    values_.swap(next_);
  }

  std::size_t side_;
  std::vector<double> values_;
  std::vector<double> next_;
};

/// Short, so that many pairs fit into a trial. It is `diff --run` that switches profiling on.
void workload(int smoothing_iterations) {
  Relaxation pressure(128);
  Relaxation smooth(100);
  for (int step = 0; step < 3; ++step) {
    const laptime::ScopedRegion region{"step"};
    pressure.run("pressure", 60);
    smooth.run("smooth", smoothing_iterations);
  }
  std::cout << pressure.centre() << ' ' << smooth.centre() << '\n';
}

/// Keeps a core and the memory busy for as long as it exists.
class BusyProcess {
 public:
  BusyProcess() : pid_(fork()) {
    if (pid_ < 0) throw std::runtime_error("cannot start the busy process");
    if (pid_ > 0) return;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) _exit(1);
    std::vector<double> values(std::size_t{1} << 24);
    for (volatile double sum = 0;;) {
      for (double& value : values) value += 1;
      sum = sum + values.back();
    }
  }
  BusyProcess(const BusyProcess&) = delete;
  BusyProcess& operator=(const BusyProcess&) = delete;
  ~BusyProcess() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_;
};

nlohmann::json diff_against(int smoothing_iterations, double max_seconds) {
  const std::string command = fmt::format(
      R"("$TRIALS_LAPTIME" diff --run 'exec "$TRIALS_SELF" --workload {}' )"
      R"('exec "$TRIALS_SELF" --workload {}' --fail-above 5 --max-seconds {} --format json )"
      "2>/dev/null",
      usual_iterations, smoothing_iterations, max_seconds);
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
  if (pipe == nullptr) throw std::runtime_error("cannot start " + command);
  nlohmann::json diff = nlohmann::json::parse(pipe.get(), nullptr, false);
  if (diff.is_discarded()) throw std::runtime_error("no result from " + command);
  return diff;
}

bool names_the_slower_region(const nlohmann::json& diff) {
  const nlohmann::json& regions = diff.at("regions");
  return diff.at("verdict") == "regressed" &&
         std::any_of(regions.begin(), regions.end(), [](const nlohmann::json& region) {
           return region.at("path") == "step > smooth" && region.at("verdict") == "regressed";
         });
}

void run_trials(const char* setting, int trials, double max_seconds) {
  std::map<std::string, int> verdicts_on_same;
  int named = 0;
  int wrongly_passed = 0;
  double pairs_of_same = 0;
  double pairs_of_slower = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const nlohmann::json same = diff_against(usual_iterations, max_seconds);
    ++verdicts_on_same[same.at("verdict").get<std::string>()];
    pairs_of_same += same.at("runs_before").get<double>() / trials;
    const nlohmann::json slower = diff_against(slower_iterations, max_seconds);
    named += names_the_slower_region(slower) ? 1 : 0;
    wrongly_passed += slower.at("verdict") == "passed" ? 1 : 0;
    pairs_of_slower += slower.at("runs_before").get<double>() / trials;
  }
  const int false_alarms = verdicts_on_same["regressed"];
  const auto outcome = [&](int mistakes) { return 20 * mistakes <= trials ? "met" : "MISSED"; };
  std::cout << fmt::format(
                   "{}:\n"
                   "  the same program: {} false alarms (target of 2 in 40 {}), {} passed, "
                   "{} inconclusive; {:.0f} pairs on average\n"
                   "  a region with 20% more work: named {} times (target of 38 in 40 {}), "
                   "{} passed; {:.0f} pairs on average\n",
                   setting, false_alarms, outcome(false_alarms), verdicts_on_same["passed"],
                   verdicts_on_same["inconclusive"], pairs_of_same, named, outcome(trials - named),
                   wrongly_passed, pairs_of_slower)
            << std::flush;
}

}  // namespace

int main(int count, char** words) try {
  if (count == 3 && std::string_view(words[1]) == "--workload") {
    workload(std::stoi(words[2]));
    return 0;
  }
  const int trials = count > 1 ? std::stoi(words[1]) : 40;
  const double max_seconds = count > 2 ? std::stod(words[2]) : 1.5;
  // Passed in variables, the paths need no quoting for the two shells that they go through.
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe");
  setenv("TRIALS_SELF", self.c_str(), 1);
  setenv("TRIALS_LAPTIME", (self.parent_path() / "laptime").c_str(), 1);
  std::cout << fmt::format("diff --run --fail-above 5 --max-seconds {}, in {} trials\n",
                           max_seconds, trials);
  run_trials("Alone", trials, max_seconds);
  const BusyProcess neighbour;
  run_trials("Beside a busy process", trials, max_seconds);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
