#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

class ProgramFileTests : public testing::Test {
 protected:
  /// Saves one call of "step", from a process that ran for a second from `started`.
  void save_step(const std::string& name, double ms, int rank = 0,
                 const std::string& started = "2026-03-01T12:00:00.500Z") const {
    Profile profile = sample_profile({sample_region("step", ms)}, rank);
    RunInfo& facts = profile.executors[0].run.emplace();
    facts.started = started;
    facts.wall_ms = 1000;
    std::filesystem::create_directories((folder / name).parent_path());
    profile.save(folder / name);
  }

  Scratch folder;
};

TEST_F(ProgramFileTests, OutputsOnStandardOutputKeepTheLog) {
  folder.write("a.mtx", "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n");
  for (const std::string name : {"-", "/dev/stdout", "job.log"}) {
    folder.write("job.log", "earlier line\n");
    const Outcome outcome = run(folder, "name=" + name +
                                            "; { laptime solve - --executor host --solution $name "
                                            "-o $name <a.mtx && echo later; } >>job.log");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const std::string log = read_file(folder / "job.log");
    EXPECT_EQ(log.find("earlier line\nexecutor"), 0U) << log;
    EXPECT_TRUE(contains(log, "general\n1 1\n0.5\nwrote      " + name + "\nlater\n"));
    EXPECT_FALSE(std::filesystem::exists(folder / "-"));
  }
}

TEST_F(ProgramFileTests, ReportTakesPartsAsTheirRank) {
  save_step("rank0.json", 10);
  save_step("rank0.part-7.json", 15);
  save_step("rank0.part-7-2.json", 5);
  save_step("rank1.json", 10, 1);
  const Outcome outcome = run(folder, "laptime report rank*.json");
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(contains(squeezed(outcome.out), "step 2/2 10.0 ms 20.0 ms 30.0 ms 0 50%"));
  EXPECT_EQ(run(folder, "laptime report rank0.part-7.json ./rank0.json").err, "");
  save_step("other.part-7.json", 1);
  EXPECT_TRUE(contains(run(folder, "laptime report *.json").err, "give each rank once"));
}

TEST_F(ProgramFileTests, DiffTakesAFileAndItsPartsAsOneRun) {
  for (const std::string name : {"a", "b"}) {
    save_step("old/" + name + ".json", 100);
    save_step("new/" + name + ".json", 100);
    save_step("new/" + name + ".part-7.json", 50);
  }
  for (const char* command : {"laptime diff old new", "laptime diff old/a.json new/a.json",
                              "cd new && laptime diff ../old/a.json a.json"}) {
    EXPECT_TRUE(contains(squeezed(run(folder, command).out), "step slower 100 ms 150 ms"));
  }
  EXPECT_TRUE(contains(squeezed(run(folder, "laptime diff old/a.json new/a.part-7.json").out),
                       "step faster 100 ms 50.0 ms"));
}

TEST_F(ProgramFileTests, APartLeftFromAnEarlierRunIsSkipped) {
  save_step("old.json", 100);
  save_step("run.json", 100);
  save_step("run.part-1.json", 1000, 0, "2026-03-01T11:59:59.400Z");
  save_step("run.part-2.json", 20, 0, "2026-03-01T11:59:59.600Z");
  for (const char* command : {"laptime diff old.json run.json", "laptime report run.p* run.json"}) {
    const Outcome outcome = run(folder, command);
    EXPECT_TRUE(contains(outcome.err, "skipped run.part-1.json"));
    EXPECT_TRUE(contains(outcome.out, "120 ms"));
  }
}

TEST_F(ProgramFileTests, AMemoryLimitGivesAnErrorAndKeepsTheGoodFile) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer cannot start under a limit on the address space";
  std::vector<Region> regions;
  for (int index = 0; index < 4000; ++index)
    regions.push_back(sample_region("region " + std::to_string(index), 1));
  for (const int rank : {0, 1, 2})
    sample_profile(regions, rank).save(folder / ("rank" + std::to_string(rank) + ".json"));
  ASSERT_EQ(run(folder, "laptime report rank*.json -o all.json").status, 0);
  const std::string good = read_file(folder / "all.json");

  const auto limited = [&](long kib, const std::string& arguments) {
    return run(folder,
               "ulimit -v " + std::to_string(kib) + " && laptime " + arguments + " || exit");
  };
  // What the program needs to start depends on the vendors' libraries.
  long least_kib = 1 << 24;
  for (long step = least_kib / 2; step >= 256; step /= 2) {
    if (limited(least_kib - step, "--version").status == 0) least_kib -= step;
  }
  for (const char* arguments : {"report rank*.json -o all.json", "diff rank0.json all.json"}) {
    std::map<int, int> statuses;
    for (long extra_kib = 256; extra_kib < (1 << 20) && statuses[0] < 2;
         extra_kib += extra_kib / 3) {
      const Outcome outcome = limited(least_kib + extra_kib, arguments);
      ++statuses[outcome.status];
      if (outcome.status == 0) continue;
      EXPECT_EQ(outcome.status, 2) << extra_kib << ' ' << outcome.err;
      EXPECT_TRUE(contains(outcome.err, "memory"));
      EXPECT_TRUE(read_file(folder / "all.json") == good);
    }
    EXPECT_GT(statuses[0], 0) << arguments;
    EXPECT_GT(statuses[2], 0) << arguments;
  }
}

}  // namespace
}  // namespace laptime::test
