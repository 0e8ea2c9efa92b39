// The program behaves under `laptime run` as it does alone, however it ends.

#include <csignal>

#include "attach/profiled.hpp"

namespace laptime::test {
namespace {

constexpr const char* once_ready = "while [ ! -e ready ]; do sleep 0.01; done; ";

TEST(RunProcessTests, StreamsAndStatusAreTheProgramsOwn) {
  const Outcome result = run(
      Scratch(), "echo in | laptime run -- sh -c 'cat; echo err >&2; process_subject; exit 42'");
  EXPECT_EQ(result.status, 42);
  EXPECT_EQ(result.out, "in\n");
  EXPECT_EQ(result.err.substr(0, 4), "err\n");
  EXPECT_TRUE(contains(result.err, "ddot 3"));
}

TEST(RunProcessTests, OptionsAfterTheProgramAreItsOwn) {
  EXPECT_EQ(run(Scratch(), "laptime run -- printf '%s|' -o --help '' -- '[a,b]' ++").out,
            "-o|--help||--|[a,b]|++|");
  EXPECT_EQ(run(Scratch(), "laptime run printf '%s|' -o --help report").out, "-o|--help|report|");
}

TEST(RunProcessTests, DescriptorsAndSignalSettingsAreInherited) {
  for (const std::string show :
       {"ls /proc/self/fd", "grep -E 'Sig(Blk|Ign|Cgt)|Threads' /proc/self/status"}) {
    const auto shown = [&](const char* runner) {
      return run(Scratch(), std::string("trap '' PIPE HUP; exec 7</dev/null; ") + runner + show)
          .out;
    };
    EXPECT_EQ(shown("laptime run -- "), shown(""));
  }
}

TEST(RunProcessTests, AProgramThatCannotStartExitsAsInAShell) {
  const Profiled missing = profiled("no-such-program");
  EXPECT_EQ(missing.status, 127);
  EXPECT_TRUE(contains(missing.err, "cannot run no-such-program"));
  EXPECT_EQ(profiled("/dev/null").status, 126);
}

TEST(RunProcessTests, BadOptionsAreRefusedBeforeTheProgramStarts) {
  for (const std::string options :
       {"-o missing/a.json", "-o a.xyz", "--without fftw", "--overhead 200"}) {
    const Outcome result = run(Scratch(), "laptime run " + options + " -- echo started");
    EXPECT_EQ(result.status, 2) << options;
    EXPECT_EQ(result.out, "") << options;
  }
}

TEST(RunProcessTests, ErrnoFloatingPointFlagsAndDlerrorAreKept) {
  EXPECT_EQ(profiled("process_subject state").out, "1 0 1");
}

TEST(RunProcessTests, ItSaysWhyNothingMayHaveBeenSeen) {
  for (const Profiled& result : {profiled("true"), profiled("process_subject", "--without blas")}) {
    EXPECT_EQ(result.status, 0);
    EXPECT_TRUE(contains(result.err, "statically"));
    EXPECT_TRUE(contains(result.err, "header-only"));
  }
}

TEST(RunProcessTests, ChildrenAreMergedAndIdleOnesLeaveNothing) {
  const Profiled forked = profiled("process_subject fork");
  EXPECT_EQ(forked.sum("ddot").calls, 3U);
  EXPECT_EQ(forked.profile.executors.size(), 3U);
  const Profiled started = profiled("sh -c 'process_subject; env true; process_subject'");
  EXPECT_EQ(started.sum("ddot").calls, 2U);
  EXPECT_EQ(started.profile.executors.size(), 2U);
}

TEST(RunProcessTests, LeavingWithoutExitLosesNothing) {
  const Profiled ended = profiled("process_subject _exit");
  EXPECT_EQ(ended.status, 5);
  EXPECT_EQ(ended.sum("ddot").calls, 1U);
  EXPECT_EQ(profiled("process_subject exec").sum("ddot").calls, 2U);
}

TEST(RunProcessTests, AProgramThatEndsItselfBySignalKeepsItsProfile) {
  for (const auto& [way, signal] : {std::pair{"abort", SIGABRT}, {"interrupt", SIGINT}}) {
    const Profiled result =
        profiled(std::string("process_subject ") + way + " & wait $!", "", "ulimit -c 0;");
    EXPECT_EQ(result.status, 128 + signal);
    EXPECT_EQ(result.sum("ddot").calls, 1U) << way;
  }
}

TEST(RunProcessTests, ACrashIsPassedOnAndItsLossIsNamed) {
  const Profiled result = profiled("process_subject crash", "", "ulimit -c 0;");
  EXPECT_GT(result.status, 128);
  EXPECT_TRUE(contains(result.err, "latest calls of 1 process(es) are missing"));
  EXPECT_FALSE(contains(result.err, "statically"));
}

TEST(RunProcessTests, CallsAtAwkwardMomentsAreSeen) {
  for (const auto& [way, calls] : {std::pair{"atexit", 2U}, {"cancel", 2U}, {"clearenv", 1U}}) {
    const Profiled result = profiled(std::string("process_subject ") + way);
    EXPECT_EQ(result.status, 0) << way;
    EXPECT_EQ(result.sum("ddot").calls, calls) << way;
    EXPECT_EQ(warnings_of(result.profile).find("missing"), std::string::npos) << way;
  }
  EXPECT_EQ(profiled("process_subject coroutine").status, 5);
}

TEST(RunProcessTests, ADescriptorThatTheProgramClosesIsClosed) {
  const Outcome result = run(Scratch(),
                             "laptime run -- sh -c 'exec 3>&-; timeout 60 sh -c \"until [ -e "
                             "closed ]; do sleep 0.01; done\" "
                             "&& touch seen' 3>&1 >/dev/null | { cat; touch closed; }; ls");
  EXPECT_EQ(result.out, "closed\nseen\n");
}

TEST(RunProcessTests, ATerminatedJobKeepsItsProfile) {
  const Profiled result =
      profiled(std::string("process_subject wait & ") + once_ready + "kill $!; wait $!");
  EXPECT_EQ(result.status, 128 + SIGTERM);
  ASSERT_EQ(result.sum("ddot").calls, 1U);
  EXPECT_EQ(result.profile.executors[0].run.value_or(RunInfo{}).ended, "SIGTERM");
}

TEST(RunProcessTests, AJobThatIsKilledOutrightKeepsItsLastSave) {
  const Profiled result = profiled(
      "process_subject wait & until [ -e run.json ]; do sleep 0.01; done; kill -KILL $!; wait $!",
      "", "TMPDIR=$PWD LAPTIME_INTERVAL=0.1");
  EXPECT_EQ(result.status, 128 + SIGKILL);
  EXPECT_EQ(result.sum("ddot").calls, 1U);
}

TEST(RunProcessTests, ASignalArrivesOnceWhetherSentToLaptimeOrToTheJob) {
  for (const std::string target : {"$!", "-$!"}) {
    const Profiled result = profiled(
        std::string("process_subject count & ") + once_ready + "kill -TERM " + target + "; wait $!",
        "", "setsid");
    EXPECT_EQ(result.status, 0) << target;
    EXPECT_EQ(result.out, "1") << target;
    EXPECT_EQ(result.sum("ddot").calls, 1U) << target;
  }
}

TEST(RunProcessTests, RanksGetTheirOwnFilesAndOnlyTheFirstPrints) {
  const Scratch folder;
  for (const std::string rank : {"0", "1"}) {
    const Outcome result = run(folder, "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=" + rank +
                                           " laptime run -o job.json -- process_subject");
    EXPECT_EQ(result.err.empty(), rank == "1") << result.err;
    EXPECT_EQ(Profile::load(folder / ("job.rank" + rank + ".json")).executors.at(0).rank,
              std::stoi(rank));
  }
}

// mpirun kills the other ranks, saved or not, as soon as it sees one die.
TEST(RunProcessTests, ARankThatIsStoppedOutlivesItsSaveAndAloneIsReportedAsSuch) {
  const Scratch folder;
  const Outcome stopped =
      run(folder, std::string("OMPI_COMM_WORLD_SIZE=3 OMPI_COMM_WORLD_RANK=1 laptime run -o "
                              "job.json -- process_subject wait & ") +
                      once_ready + "kill $!; wait $!");
  EXPECT_EQ(stopped.status, 128 + SIGTERM);
  EXPECT_GE(age_ms(folder / "job.rank1.json"), 400);
  EXPECT_TRUE(contains(run(folder, "laptime report job.rank1.json").err, "cover 1 of 3 ranks"));
}

TEST(RunProcessTests, ARankOfALauncherInsideTheCommandWaitsForTheOthersItself) {
  const Scratch folder;
  const Outcome stopped =
      run(folder, std::string("laptime run -- sh -c 'OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=1 "
                              "process_subject wait & ") +
                      once_ready + "touch told; kill $!; wait $!; touch died'");
  EXPECT_TRUE(contains(stopped.err, "ddot 3"));
  EXPECT_GE(age_ms(folder / "told") - age_ms(folder / "died"), 400);
}

TEST(RunProcessTests, ALinkedLaptimeIsSwitchedOnAndMerged) {
  const Profiled result = profiled("laptime_linking_subject");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.sum("own region").calls, 1U);
  EXPECT_EQ(result.sum("ddot").calls, 1U);
}

TEST(RunProcessTests, AnUnusableTmpdirIsNamedAndTheCommandDoesNotStart) {
  const Scratch folder;
  for (const std::string name : {"missing", "a,b"}) {
    const Outcome result =
        run(folder, "mkdir -p a,b; TMPDIR=$PWD/" + name + " laptime run -- echo started");
    EXPECT_NE(result.status, 0) << name;
    EXPECT_EQ(result.out, "") << name;
    EXPECT_TRUE(contains(result.err, "TMPDIR"));
  }
}

TEST(RunProcessTests, ATraceHasEachCallAndNoTemporaryFileStays) {
  const Scratch folder;
  EXPECT_EQ(run(folder, "mkdir tmp; TMPDIR=$PWD/tmp laptime run -o a.trace.json -- process_subject")
                .status,
            0);
  EXPECT_TRUE(contains(read_file(folder / "a.trace.json"), "ddot 3"));
  EXPECT_TRUE(std::filesystem::is_empty(folder / "tmp"));
}

}  // namespace
}  // namespace laptime::test
