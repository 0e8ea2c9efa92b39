#include <sys/xattr.h>

#include <csignal>

#include "runtime/fixture.hpp"

namespace laptime::test {
namespace {

using ProcessTests = ScenarioTest;
using Names = std::vector<std::string>;

bool has_attributes(const Scratch& folder) {
  return setxattr(folder.path().c_str(), "user.test", "", 0, 0) == 0;
}

TEST_F(ProcessTests, AChildForkedWhileAnotherThreadRecordsNeverHangsOrTouchesTheDevice) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer's malloc may stay locked in a forked child";
  EXPECT_EQ(play("fork_while_recording").status, 0);
  EXPECT_EQ(files().size(), 6U);
  EXPECT_EQ(calls_in_all_files("child's"), 50U);
  EXPECT_EQ(calls_in_all_files("parent's"), 2 * region_at(saved(), {"parent's"}).calls);
}

TEST_F(ProcessTests, AChildMayEndARegionOfAThreadThatItLacks) {
  // In the child, all that only the lost thread's stack points to looks like a leak.
  EXPECT_EQ(play("fork_from_thread", "ASAN_OPTIONS=detect_leaks=0").status, 0);
  EXPECT_EQ(files(), Names{"run.json"});
}

TEST_F(ProcessTests, ForkedWorkersGetPartsWithTheirOwnCallsAlone) {
  EXPECT_EQ(play("fork_workers").status, 0);
  ASSERT_EQ(files().size(), 4U);
  EXPECT_EQ(calls_in_all_files("before"), 1U);
  EXPECT_EQ(calls_in_all_files("job"), 15U);
  EXPECT_EQ(calls_in_all_files("own job"), 3U);
  const Profile part = saved(files()[1]);
  EXPECT_EQ(files()[1], "run.part-" + std::to_string(part.executors[0].run->pid) + ".json");
  EXPECT_EQ(part.find({"around"}), nullptr);
  EXPECT_EQ(warnings_of(part), "");
  EXPECT_EQ(region_at(saved(), {"around", "pushed"}).calls, 1U);
}

TEST_F(ProcessTests, ForkedWorkersExpandTheirOwnProcessId) {
  EXPECT_EQ(play("fork_workers", "LAPTIME_PROFILE=w%p.json").status, 0);
  ASSERT_EQ(files().size(), 4U);
  for (const std::string& file : files()) {
    EXPECT_EQ(file, 'w' + std::to_string(saved(file).executors[0].run->pid) + ".json");
  }
}

TEST_F(ProcessTests, ALaterRunReplacesTheFileAndItsParts) {
  play("fork_workers");
  EXPECT_EQ(play("plain later").status, 0);
  EXPECT_EQ(files(), Names{"run.json"});
  // The shell runs its last command in its own process, which is older than the file.
  run(folder,
      "export LAPTIME_PROFILE=run.json; scenario_program plain 1; exec scenario_program plain 2");
  EXPECT_EQ(files(), Names{"run.json"});
  EXPECT_EQ(calls_in_all_files("2"), 1U);
}

TEST_F(ProcessTests, ASubprocessKeepsItsReportUnlessItRecordedNothing) {
  EXPECT_EQ(play("with_subprocess during").status, 0);
  EXPECT_EQ(files().size(), 2U);
  EXPECT_NE(saved().find({"parent"}), nullptr);
  EXPECT_EQ(calls_in_all_files("child"), 1U);
}

TEST_F(ProcessTests, ASubprocessThatNeverOverlapsItsParentsProfilingLosesNothing) {
  if (!has_attributes(folder)) GTEST_SKIP() << "the temporary folder has no extended attributes";
  for (const std::string when : {"before", "after"}) {
    // The pipe closes only when the child in the background has ended too.
    run(folder, "LAPTIME_PROFILE=run.json scenario_program with_subprocess " + when + " | cat");
    EXPECT_EQ(files().size(), 2U) << when;
    EXPECT_EQ(calls_in_all_files("child"), 1U) << when;
    EXPECT_EQ(calls_in_all_files("parent"), 1U) << when;
    run(folder, "rm *");
  }
}

TEST_F(ProcessTests, TorchrunsRankCountsOnlyBesideItsCompanions) {
  play("plain x", "RANK=5 WORLD_SIZE=8 LOCAL_RANK=1 SLURM_PROCID=0 OMPI_COMM_WORLD_RANK=2");
  play("plain x", "RANK=6 WORLD_SIZE=8 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=77");
  play("plain x", "RANK=7");
  ASSERT_EQ(files(), (Names{"run.json", "run.rank1.json", "run.rank5.json"}));
  EXPECT_EQ(saved("run.rank5.json").executors[0].run->ranks, 8);
  EXPECT_EQ(saved("run.rank1.json").executors[0].run->ranks, 2);
  EXPECT_EQ(saved("run.rank1.json").executors[0].run->job, "77");
  EXPECT_EQ(saved().executors[0].run->ranks, 1);
}

#if LAPTIME_HAS_PLUGINS
TEST_F(ProcessTests, CopiesOfTheLibraryKeepTheirOwnCallsAndReports) {
  for (const char* visibility : {"default", "hidden"}) {
    for (const char* ending : {"", "KILL=1", "KILL=1 RESHAPING=1"}) {
      SCOPED_TRACE(std::string(visibility) + ' ' + ending);
      const std::string plugins = (program_folder() / "plugins" / visibility).string() + '_';
      EXPECT_EQ(play("two_plugins " + plugins, ending).status, *ending == 0 ? 0 : 128 + SIGTERM);
      EXPECT_EQ(region_at(saved(), {"a"}).calls, 1000U);
      EXPECT_EQ(calls_in_all_files("a"), 1000U);
      EXPECT_EQ(calls_in_all_files("b"), 1000U);
    }
  }
}

// The launcher's SIGKILL may come during the wait, so no copy may be left to save after it.
TEST_F(ProcessTests, AllCopiesInARankSaveBeforeItWaitsForTheOthers) {
  const std::string plugins = program_folder() / "plugins" / "hidden_";
  const char* rank = "KILL=1 OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=1";
  bool saved_together = false;
  for (int trial = 0; trial < 10 && !saved_together; ++trial) {  // A busy machine can delay a save.
    run(folder, "rm -f *");
    ASSERT_EQ(play("two_plugins " + plugins, rank).status, 128 + SIGTERM);
    std::vector<double> ages_ms;
    for (const std::string& file : files()) ages_ms.push_back(age_ms(folder / file));
    ASSERT_GE(ages_ms.size(), 2U);
    std::sort(ages_ms.begin(), ages_ms.end());
    EXPECT_GE(ages_ms.front(), 400);
    saved_together = ages_ms.back() - ages_ms.front() < 400;
  }
  EXPECT_TRUE(saved_together);
}
#endif

TEST_F(ProcessTests, AHandlerThatCallsExitEndsTheProgramWithItsStatusAndProfile) {
  int profiles = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const char* inside = trial % 3 == 0 ? "device" : trial % 3 == 1 ? "timer" : "host";
    ASSERT_EQ(play(std::string("exit_from_handler ") + inside).status, 42) << inside;
    profiles += !files().empty() && calls_in_all_files("step") >= 100 ? 1 : 0;
    run(folder, "rm -f run.json");
  }
  // A thread that is stopped in the instant in which it moves its figures cannot be read.
  EXPECT_GE(profiles, 27);
}

TEST_F(ProcessTests, AHandlerThatInterruptsMallocStillExits) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer has a malloc of its own";
  for (int trial = 0; trial < 3; ++trial) {
    const Outcome outcome = play("exit_inside_malloc");
    EXPECT_EQ(outcome.status, 42);
    EXPECT_EQ(outcome.out, "the result\n");
    EXPECT_EQ(calls_in_all_files("step"), 1U);
    run(folder, "rm run.json");
  }
}

TEST_F(ProcessTests, WorkersForkedBeforeTheParentUsesTheLibraryAreOneRun) {
  if (!has_attributes(folder)) GTEST_SKIP() << "the temporary folder has no extended attributes";
  for (int repeat = 0; repeat < 2; ++repeat) {
    EXPECT_EQ(play("workers_before_first_use parent").status, 0);
    EXPECT_EQ(calls_in_all_files("job"), 3U);
    EXPECT_EQ(calls_in_all_files("parent"), 1U);
  }
}

TEST_F(ProcessTests, TheVariableMayBeSetUntilTheFirstExecutor) {
  EXPECT_EQ(play("set_variable_late", "LAPTIME_PROFILE=").status, 0);
  EXPECT_EQ(calls_in_all_files("step"), 1U);
  EXPECT_EQ(calls_in_all_files("late"), 1U);
}

TEST_F(ProcessTests, ALimitOnFileSizeKeepsTheStatusAndTheLastGoodFile) {
  play("plain good");
  const Outcome outcome =
      run(folder, "ulimit -f 100; LAPTIME_PROFILE=run.json scenario_program many_regions");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "the result\n");
  EXPECT_TRUE(contains(outcome.err, "run.json: File too large\n"));
  EXPECT_EQ(files(), Names{"run.json"});
  EXPECT_EQ(calls_in_all_files("good"), 1U);
}

TEST_F(ProcessTests, ALimitOnMemoryNeverLeavesAnEmptyProfile) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer cannot run under a limit on address space";
  int kept_earlier = 0;
  for (const int megabytes : {0, 1, 2, 4, 8, 16, 32, 64}) {
    play("plain good");
    const Outcome outcome = play("limit_memory " + std::to_string(megabytes),
                                 "LAPTIME_PROFILE=run.json,run.trace.json");
    EXPECT_EQ(outcome.status, 7) << megabytes;
    const Profile profile = saved();
    if (profile.find({"good"}) != nullptr) {
      ++kept_earlier;
      EXPECT_TRUE(contains(outcome.err, "memory"));
    } else {
      EXPECT_EQ(region_at(profile, {"step"}).calls, 500'000U) << megabytes;
    }
  }
  EXPECT_GT(kept_earlier, 0);
  EXPECT_LT(kept_earlier, 8);
}

TEST_F(ProcessTests, ASmallStackIsEnoughToExitAfterDeepNesting) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer's frames are several times as large";
  EXPECT_EQ(play("exit_on_small_stack", "LAPTIME_PROFILE=run.json,a.html,a.csv,a.txt,a.trace.json")
                .status,
            7);
  EXPECT_EQ(files().size(), 5U);
  for (const ExecutorProfile& executor : saved().executors) {
    EXPECT_NE(executor.find(Names(1024, "deep")), nullptr);
  }
}

TEST_F(ProcessTests, RegionsInTheDestructorsOfThreadsLeaveNothingBehind) {
  const Outcome outcome = play("record_as_threads_end", "LAPTIME_PROFILE=");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_LT(std::stod(outcome.out), 100);
}

TEST_F(ProcessTests, AProgramStillEndsWithItsLastThread) {
  if (is_sanitized) GTEST_SKIP() << "a sanitizer's own thread outlives the program's";
  EXPECT_EQ(play("main_thread_exits").status, 0);
  EXPECT_EQ(calls_in_all_files("worker"), 1U);
}

TEST_F(ProcessTests, ErrnoAndFloatingPointTrapsAreTheProgramsOwn) {
  EXPECT_EQ(play("keep_caller_state", "LAPTIME_PROFILE=run.json,missing/a.txt,a.html").status, 0);
  EXPECT_EQ(region_at(saved(), {"step"}).calls, 100U);
}

TEST_F(ProcessTests, StandardOutputIsAppendedTo) {
  folder.write("job.log", "earlier\n");
  run(folder, "LAPTIME_PROFILE=-,/dev/stdout PMI_RANK=1 scenario_program plain step >> job.log");
  EXPECT_EQ(files(), Names{"job.log"});
  const std::string log = read_file(folder / "job.log");
  EXPECT_EQ(log.rfind("earlier\n", 0), 0U);
  EXPECT_LT(log.find("\nstep "), log.rfind("\nstep "));
}

}  // namespace
}  // namespace laptime::test
