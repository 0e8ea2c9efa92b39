#include <algorithm>
#include <laptime/profiling/diff.hpp>

#include "formats/formats.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

Profile with_run(int rank = 0, const std::string& ended = "exit",
                 const std::string& label = "host") {
  Profile profile = sample_profile({sample_region("step", 700)}, rank);
  profile.executors[0].label = label;
  profile.executors[0].run = RunInfo{"2026-03-01T12:30:00.250Z",
                                     1000.0 + 100 * rank,
                                     "solver",
                                     41,
                                     5,
                                     4,
                                     "77",
                                     120'000'000,
                                     ended,
                                     {},
                                     false};
  return profile;
}

std::string run_lines(const Profile& profile) {
  const std::string text = printed(profile);
  const std::string lines = squeezed(text.substr(0, text.find("\n\n")));
  return lines.substr(0, lines.find_last_not_of(' ') + 1);
}

std::string csv_of(const Profile& profile) {
  std::ostringstream out;
  detail::write_csv(out, profile);
  return out.str();
}

TEST(WholeRunTests, IsShownOnceAtTheTop) {
  EXPECT_EQ(run_lines(with_run()),
            "Run of solver, job 77: wall time 1.00 s, outside all regions 300 ms, 5 threads, peak "
            "memory 120 MB.");
  EXPECT_TRUE(contains(run_lines(with_run(0, "SIGTERM")), "MB. Ended by SIGTERM."));
  EXPECT_TRUE(contains(run_lines(with_run(0, "running")), "MB. Profile taken while running."));
  Profile two = with_run(0, "running");
  two.append(with_run(0, "exit", "other"));
  EXPECT_EQ(run_lines(two),
            "Run of solver, job 77: wall time 1.00 s, 5 threads, peak memory 120 MB.");
  EXPECT_EQ(printed(two).find("wall time"), printed(two).rfind("wall time"));
}

TEST(WholeRunTests, TimeOutsideRegionsIsThatOfTheMainThread) {
  Profile profile = with_run();
  ExecutorProfile& executor = profile.executors[0];
  executor.regions.push_back(sample_region("task", 2000));
  executor.regions[1].worker_ms = 1900;
  EXPECT_TRUE(contains(run_lines(profile), "outside all regions 200 ms"));
  executor.regions[0].host.estimated = true;
  EXPECT_TRUE(contains(run_lines(profile), "outside all regions ~200 ms"));
  executor.run = RunInfo{"", 1000, "", 0, 0, 0, "", 0, "", 50.0, false};
  EXPECT_EQ(run_lines(profile), "Run: wall time 1.00 s, outside all regions 50.0 ms.");
}

TEST(WholeRunTests, RanksGiveTheMaximumAndThoseThatEndedDifferently) {
  Profile all;
  for (const int rank : {0, 1, 2}) all.append(with_run(rank, rank == 1 ? "SIGXCPU" : "exit"));
  EXPECT_EQ(run_lines(all),
            "Run of solver, job 77, maximum over 3 of 4 ranks: wall time 1.20 s, outside all "
            "regions 500 ms, 5 threads, peak memory 120 MB. Ended by SIGXCPU on rank 1; exited "
            "normally on ranks 0, 2.");
}

TEST(WholeRunTests, ProcessesOfOneRankAreNamedByPid) {
  Profile all = with_run();
  all.append(with_run());
  all.executors[1].run = RunInfo{"", 5, "solver", 43, 1, 1, "", 0, "SIGINT", {}, false};
  EXPECT_TRUE(contains(run_lines(all), "maximum over 2 processes"));
  EXPECT_TRUE(contains(run_lines(all), "Ended by SIGINT on pid 43; exited normally on pid 41."));
}

Profile timed(double ms, int rank = 0, std::vector<Region> regions = {}) {
  Profile profile = sample_profile(std::move(regions), rank);
  profile.executors[0].timer = TimerSpans{sample_region("", ms, 10).host, 10};
  return profile;
}

TEST(WholeRunTests, TheCsvHasItInFurtherColumns) {
  Profile profile = with_run(0, "SIGTERM");
  profile.executors[0].regions[0].open_ms = 12.5;
  profile.append(timed(20));
  const std::string csv = csv_of(profile);
  EXPECT_TRUE(contains(csv, "imbalance_percent,open_ms,worker_ms,run_wall_ms,"));
  EXPECT_TRUE(
      contains(csv, ",12.5,,1000,300,false,5,120000000,\"solver\",\"'77\",\"SIGTERM\"\r\n"));
  EXPECT_TRUE(contains(csv, "\"host\",\"'(timer)\",\"'(timer)\",,10,10,,,,,,,20,20,2,2,2,2,2,"));
  Profile empty = with_run();
  empty.executors[0].regions.clear();
  EXPECT_TRUE(contains(csv_of(empty), ",1000,1000,false,5,"));
  std::istringstream lines(csv + csv_of(empty));
  for (std::string line; std::getline(lines, line);) {
    EXPECT_EQ(std::count(line.begin(), line.end(), ','), 50) << line;
  }
}

TEST(TimerReportTests, AProgramWithOnlyATimerHasAReport) {
  Profile profile = timed(20);
  profile.append(sample_profile({}));
  profile.executors[1].label = "process";
  const std::string text = squeezed(printed(profile));
  EXPECT_TRUE(contains(text, "(timer) 10 20.0 ms 2.00 ms 2.00 ms 2.00 ms 2.00 ms 2.00 ms"));
  EXPECT_FALSE(contains(text, "No regions"));
  EXPECT_FALSE(contains(text, "Share"));
  profile.append(timed(60, 1));
  EXPECT_TRUE(contains(squeezed(printed(profile)), "(timer) 20 80.0 ms 6.00 ms 2.00 ms"));
  EXPECT_TRUE(contains(squeezed(printed(profile)), "(timer) 2/2 20.0 ms 40.0 ms 60.0 ms 1 50%"));
}

TEST(TimerReportTests, DiffComparesItOutsideAllSums) {
  EXPECT_TRUE(contains(squeezed(printed(compare({timed(20)}, {timed(30)}))),
                       "(timer) slower 20.0 ms 30.0 ms"));
  const std::vector<Region> regions{sample_region("a", 5), sample_region("b", 5)};
  const Diff diff = compare({timed(20, 0, regions)}, {timed(30, 0, regions)});
  ASSERT_EQ(diff.regressions(0).size(), 1U);
  EXPECT_EQ(diff.regressions(0)[0].path, "(timer)");
}

Profile labelled(const std::vector<std::pair<std::string, double>>& executors) {
  Profile profile;
  for (const auto& [label, ms] : executors) {
    profile.append(sample_profile({sample_region("a", ms)}));
    profile.executors.back().label = label;
  }
  return profile;
}

TEST(ProcessProfilerReportTests, IsNeverSummedWithExecutors) {
  const Profile with_process = labelled({{"process", 1e6}, {"new", 12}});
  EXPECT_TRUE(contains(printed(with_process), "process: these regions may enclose"));
  const Diff relabelled = compare({labelled({{"old", 10}})}, {with_process});
  ASSERT_EQ(relabelled.regressions(0).size(), 1U);
  EXPECT_EQ(relabelled.regressions(0)[0].after_ms, 12);
  EXPECT_FALSE(contains(printed(relabelled), "(all executors)"));
  EXPECT_TRUE(compare({labelled({{"new", 12}})}, {with_process}).warnings.empty());
  EXPECT_TRUE(compare({labelled({{"process", 1e6}})}, {with_process}).regressions(0).empty());
  const Diff grown =
      compare({with_process}, {labelled({{"process", 1e6}, {"new", 12}, {"more", 6}})});
  EXPECT_TRUE(contains(squeezed(printed(grown)), "(all executors) slower 12.0 ms 18.0 ms"));
}

}  // namespace
}  // namespace laptime::test
