#include <algorithm>
#include <nlohmann/json.hpp>

#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

class GateTests : public testing::Test {
 protected:
  GateTests() { save_runs("old", {100, 101, 99, 100, 100}); }

  void save_runs(const std::string& side, const std::vector<double>& times,
                 const char* matrix = "a.mtx") const {
    std::filesystem::create_directory(folder / side);
    for (std::size_t index = 0; index < times.size(); ++index) {
      Profile profile = sample_profile({sample_region("solve", times[index])});
      profile.metadata["matrix"] = matrix;
      profile.save(folder / side / (std::to_string(index) + ".json"));
    }
  }

  Outcome diff(const std::string& arguments, int expected_status) const {
    Outcome outcome = run(folder, "laptime diff " + arguments);
    EXPECT_EQ(outcome.status, expected_status) << arguments << '\n' << outcome.out << outcome.err;
    return outcome;
  }

  Scratch folder;
};

TEST_F(GateTests, TheStatusFollowsTheVerdict) {
  save_runs("slower", {130, 131, 129, 130, 600});
  save_runs("noisy", {70, 130, 100, 85, 115});
  save_runs("unlike", {200, 201, 199}, "b.mtx");
  diff("old old --fail-above 5 --strict", 0);
  diff("old slower", 0);
  EXPECT_TRUE(contains(diff("old slower --fail-above 5", 1).out, "Outlier: slower/4.json"));
  diff("old slower --strict", 1);
  diff("old slower --strict --min-ms 40", 0);
  EXPECT_TRUE(contains(diff("old noisy --fail-above 5", 0).out, "\ninconclusive: "));
  diff("old noisy --fail-above 5 --strict", 4);
  diff("old/0.json slower/0.json --fail-above 5 --strict", 1);
  diff("old/0.json old/1.json --fail-above 5 --strict", 4);
  EXPECT_TRUE(contains(diff("old unlike --fail-above 5", 1).out, "\ninconclusive: the inputs"));
  diff("old unlike --fail-above 5 --strict", 4);
}

TEST_F(GateTests, StandardOutputHoldsOnlyTheFormatAskedFor) {
  save_runs("new", {130, 131, 129});
  const auto json = nlohmann::json::parse(diff("old new --fail-above 5 --format json", 1).out);
  EXPECT_EQ(json["verdict"], "regressed");
  EXPECT_NEAR(json["regions"][0]["percent"].get<double>(), 30, 1e-9);
  EXPECT_EQ(diff("old old --format markdown", 0).out.find("### laptime diff: passed\n"), 0U);
}

TEST_F(GateTests, ASolveThatGaveUpIsNotFaster) {
  run(folder, "laptime solve poisson2d:20 --executor host -o a.json");
  run(folder, "laptime solve poisson2d:20 --executor host -o b.json --max-iterations 3");
  EXPECT_TRUE(
      contains(diff("a.json b.json --strict", 4).out, "\ninconclusive: 1 run(s) did not converge"));
}

TEST_F(GateTests, RefusesBadArguments) {
  for (const char* option : {"--fail-above ''", "--fail-above nan", "--min-ms -1", "--format html",
                             "--max-seconds 5", "--max-seconds 0 --run"}) {
    const std::string text = option;
    EXPECT_TRUE(contains(diff("old old " + text, 2).err, text.substr(0, text.find(' '))));
  }
  EXPECT_TRUE(contains(diff("old old --filter slove", 2).err, "matches no region"));
  EXPECT_TRUE(contains(diff("--run true ''", 2).err, "empty"));
}

TEST_F(GateTests, RunsBothCommandsInPairs) {
  // No machine is noisy enough to reach this threshold.
  const Outcome outcome = diff(
      "--run 'echo noise; printf a >> order' 'printf b >> order' --fail-above 100000 --format json",
      0);
  const auto json = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(json["verdict"], "passed");
  EXPECT_EQ(json["regions"][0]["path"], "(wall time)");
  EXPECT_TRUE(contains(outcome.err, "1 pair(s) in"));
  const std::string order = read_file(folder / "order");
  ASSERT_EQ(order.size(), 2 * (json["runs_before"].get<std::size_t>() + 1));
  for (std::size_t first = 0; first < order.size(); first += 2)
    EXPECT_NE(order[first], order[first + 1]);
}

TEST_F(GateTests, RunComparesTheRegionsThatTheCommandsRecord) {
  const std::string solve = "laptime solve --executor host poisson2d:";
  const std::string out =
      diff("--run '" + solve + "8' '" + solve + "16' --max-seconds 0.001 --format json", 0).out;
  EXPECT_TRUE(contains(out, R"("path":"solve > iteration")"));
  EXPECT_TRUE(contains(out, "The warm-up took all the time"));
  EXPECT_TRUE(contains(out, "the inputs differ"));
}

TEST_F(GateTests, RunSeesEverySolveOfACommand) {
  const std::string solve = "laptime solve --executor host poisson2d:8";
  const std::string twice = solve + "; " + solve;
  const Outcome outcome =
      diff("--run '" + twice + "' '" + twice + " --tolerance 0.1' --max-seconds 0.001 --strict", 4);
  EXPECT_TRUE(contains(squeezed(outcome.out), "tolerances differ: 1e-08 before, 0.1, 1e-08 after"));
}

TEST_F(GateTests, AFailingCommandStopsTheRuns) {
  const Outcome failed = diff("--run true 'test ! -e once && touch once || exit 7'", 2);
  EXPECT_TRUE(contains(failed.err, "the second command failed with exit status 7: test"));
  EXPECT_EQ(failed.out, "");
  EXPECT_TRUE(contains(diff("--run 'kill -KILL $$' true", 2).err,
                       "the first command was ended by signal 9"));
}

TEST_F(GateTests, ASignalStopsTheRunsEvenIfTheCommandSurvivesIt) {
  const Outcome outcome = run(folder,
                              "laptime diff --run true 'trap \"exit 0\" TERM; touch waiting; while "
                              ":; do sleep 0.05; done' & "
                              "until test -e waiting; do sleep 0.05; done; kill $!; wait $!");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.err, "the comparison was interrupted"));
}

}  // namespace
}  // namespace laptime::test
