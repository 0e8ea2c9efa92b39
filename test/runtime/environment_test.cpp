#include <algorithm>

#include "support/checks.hpp"
#include "support/closed_pipe.hpp"

namespace laptime::test {
namespace {

class EnvironmentTests : public testing::Test {
 protected:
  Outcome run_with(const std::string& setting, const std::string& twist = "",
                   const std::string& more = "") {
    Outcome outcome =
        run(folder, more + " LAPTIME_PROFILE='" + setting + "' unaware_program " + twist);
    EXPECT_EQ(outcome.status, 7);
    EXPECT_EQ(outcome.out, "");
    return outcome;
  }

  std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder.path()))
      names.push_back(entry.path().filename());
    std::sort(names.begin(), names.end());
    return names;
  }

  Scratch folder;
};

TEST_F(EnvironmentTests, EveryExecutorIsWrittenAtExitMergedByLabel) {
  const Outcome outcome = run_with("run.json, stderr,run.trace.json,run.html", "chdir");
  const Profile profile = Profile::load(folder / "run.json");
  EXPECT_EQ(profile.executors.size(), 3U);
  EXPECT_EQ(region_at(profile, {"step", "operation"}).calls, 100U);
  EXPECT_EQ(region_at(profile, {"step"}).threads, 1U);
  EXPECT_EQ(region_at(profile, {"early"}).calls, 1U);
  EXPECT_EQ(region_at(profile, {"until exit"}).open_calls, 1U);
  EXPECT_EQ(profile.executors[1].timeline.spans.size(), 200U);
  EXPECT_EQ(outcome.err, printed(profile));
  EXPECT_EQ(files(), (std::vector<std::string>{"run.html", "run.json", "run.trace.json"}));
}

TEST_F(EnvironmentTests, TheProgramsOwnCallsStillCount) {
  EXPECT_TRUE(contains(run_with("stderr", "enable").err, "operation"));
  EXPECT_TRUE(contains(run_with("stderr", "'enable late'").err, "early"));
  EXPECT_FALSE(contains(run_with("stderr", "disable").err, "step"));
  EXPECT_FALSE(contains(run_with("stderr", "reset").err, "step"));
}

TEST_F(EnvironmentTests, RanksAndProcessesGetFilesOfTheirOwn) {
  run_with("a.trace.json,b-%r.json", "", "OMPI_COMM_WORLD_RANK=3 SLURM_PROCID=0");
  run_with("a.trace.json", "", "PMI_RANK=0");
  EXPECT_EQ(files(),
            (std::vector<std::string>{"a.rank0.trace.json", "a.rank3.trace.json", "b-3.json"}));
  EXPECT_EQ(Profile::load(folder / "b-3.json").executors[0].rank, 3);
  const Outcome outcome =
      run(folder, "LAPTIME_PROFILE=%p.txt unaware_program & wait; test -s $!.txt");
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(EnvironmentTests, AForkedChildWritesNothing) {
  const std::string err = run_with("stderr", "fork").err;
  EXPECT_TRUE(contains(err, "early"));
  EXPECT_EQ(err.find("Run of "), err.rfind("Run of "));
}

TEST_F(EnvironmentTests, ABadValueGetsOneLineAndStopsNothing) {
  const std::string err = run_with("1,missing/run.json,good.txt").err;
  EXPECT_EQ(std::count(err.begin(), err.end(), '\n'), 1);
  EXPECT_TRUE(contains(err, "laptime: LAPTIME_PROFILE: cannot write 1: the name must end in"));
  EXPECT_TRUE(contains(err, "missing/run.json: No such file"));
  EXPECT_EQ(files(), std::vector<std::string>{"good.txt"});
  EXPECT_EQ(run_with("").err, "");
}

TEST_F(EnvironmentTests, AClosedPipeDoesNotEndTheProgram) {
  const std::string command = "LAPTIME_PROFILE=bad,stderr,run.json unaware_program 2>&4";
  EXPECT_EQ(run(folder, with_closed_pipe(command)).status, 7);
  EXPECT_NE(Profile::load(folder / "run.json").find({"step"}), nullptr);
}

TEST_F(EnvironmentTests, OnlyExecutorsThatOverlapGetLanesOfTheirOwn) {
  run_with("run.json,run.trace.json", "lanes");
  const Timeline timeline = Profile::load(folder / "run.json").executors.at(1).timeline;
  ASSERT_EQ(timeline.spans.size(), 203U);
  std::int64_t last_begin_ns = 0;
  for (const Timeline::Span& span : timeline.spans) {
    const std::string& name = timeline.names[span.name];
    EXPECT_EQ(span.thread, name == "overlapping" ? 1U : 0U) << name;
    EXPECT_LE(last_begin_ns, span.host_begin_ns);
    last_begin_ns = span.host_begin_ns;
  }
}

}  // namespace
}  // namespace laptime::test
