#include <chrono>
#include <csignal>
#include <laptime/profiling/autosave.hpp>

#include "runtime/fixture.hpp"

namespace laptime::test {
namespace {

class LongJobTests : public ScenarioTest {
 protected:
  void expect_stopped_in_solve(const std::string& ended) {
    const Profile profile = saved();
    EXPECT_EQ(profile.executors.at(0).run->ended, ended);
    const Region solve = region_at(profile, {"solve"});
    EXPECT_EQ(solve.open_calls, 1U);
    EXPECT_GE(solve.open_ms, 29);
    EXPECT_LE(solve.open_ms, profile.executors[0].run->wall_ms * 1.01);
    EXPECT_GE(region_at(profile, {"solve", "step"}).calls, 1000U);
  }

  RunInfo run_of(const Profile& profile) { return profile.executors.at(0).run.value(); }
};

TEST_F(LongJobTests, AJobIsSavedAndThenDiesOfTheSameSignal) {
  for (const auto& [signal, name] : {std::pair{SIGTERM, "SIGTERM"},
                                     {SIGINT, "SIGINT"},
                                     {SIGHUP, "SIGHUP"},
                                     {SIGXCPU, "SIGXCPU"}}) {
    const Outcome outcome = play("until_signalled " + std::to_string(signal),
                                 "LAPTIME_PROFILE=run.json,stderr env --default-signal");
    EXPECT_EQ(outcome.status, 128 + signal);
    expect_stopped_in_solve(name);
    EXPECT_TRUE(contains(outcome.err, name));
    EXPECT_LT(outcome.err.find("Open regions"), outcome.err.find("Calls"));
  }
}

TEST_F(LongJobTests, ASignalLetsAThreadFinishMovingItsFigures) {
  for (int trial = 0; trial < 20; ++trial) {
    ASSERT_EQ(play("terminated_while_reshaping").status, 128 + SIGTERM);
    ASSERT_FALSE(contains(warnings_of(saved()), "stayed inside the profiler"));
    run(folder, "rm run.json");
  }
}

TEST_F(LongJobTests, AThreadThatNeverFinishesMovingItsFiguresDoesNotKeepTheJobAlive) {
  EXPECT_EQ(play("stuck_while_reshaping").status, 128 + SIGTERM);
  EXPECT_EQ(run_of(saved()).ended, "SIGTERM");
}

// mpirun kills the other ranks, saved or not, as soon as it sees one die.
TEST_F(LongJobTests, ARankOutlivesItsLastSave) {
  const Outcome outcome = play("until_signalled " + std::to_string(SIGTERM),
                               "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=1 "
                               "LAPTIME_PROFILE=run.json env --default-signal");
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_GE(age_ms(folder / "run.rank1.json"), 400);
}

// No launcher watches a forked worker, and a pool that stops its workers would be held up.
TEST_F(LongJobTests, ARanksForkedWorkerDoesNotWaitForOtherRanks) {
  EXPECT_EQ(play("workers_die_at_once", "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=1").status, 0);
  EXPECT_GE(calls_in_all_files("work"), 1U);
}

TEST_F(LongJobTests, AThreadThatIsStoppedInTheDriverIsStillRead) {
  EXPECT_EQ(play("device_until_terminated", "LAPTIME_PROFILE=run.json,run.trace.json").status,
            128 + SIGTERM);
  expect_stopped_in_solve("SIGTERM");
  EXPECT_GE(saved().executors[0].timeline.spans.size(), 1000U);
  EXPECT_EQ(files().size(), 2U);
}

TEST_F(LongJobTests, AKilledJobLeavesItsLastIntervalWithoutVendorCallsStreamsOrTimelines) {
  const Outcome outcome = play("killed_after_a_save",
                               "LAPTIME_INTERVAL=0.05 LAPTIME_PROFILE=run.json,run.trace.json,-");
  EXPECT_EQ(outcome.status, 128 + SIGKILL);
  EXPECT_EQ(outcome.out, "");
  EXPECT_FALSE(std::filesystem::exists(folder / "run.trace.json"));
  const Profile profile = saved();
  EXPECT_EQ(run_of(profile).ended, "running");
  EXPECT_EQ(region_at(profile, {"solve"}).open_calls, 1U);
  EXPECT_EQ(region_at(profile, {"solve", "step"}).calls, 10U);
  EXPECT_TRUE(profile.executors[0].timeline.empty());
  EXPECT_TRUE(contains(warnings_of(profile), "10 call(s) have no device time in this snapshot"));
}

TEST_F(LongJobTests, AThreadThatHangsInTheDriverIsGivenUpOn) {
  EXPECT_EQ(play("hung_in_driver").status, 128 + SIGTERM);
  EXPECT_EQ(region_at(saved(), {"fine"}).calls, 1U);
  EXPECT_TRUE(contains(warnings_of(saved()), "driver: its regions are missing"));
  run(folder, "rm run.json");
  EXPECT_EQ(play("hung_in_driver saved", "LAPTIME_SIGNAL=USR1").status, 128 + SIGTERM);
  EXPECT_EQ(region_at(saved(), {"exchange"}).open_calls, 1U);
  EXPECT_TRUE(contains(warnings_of(saved()), "its regions are as they were"));
}

TEST_F(LongJobTests, ADiskThatHangsDelaysTheEndByAFewSecondsOnly) {
  run(folder, "mkfifo stuck.txt");
  const auto begin = std::chrono::steady_clock::now();
  EXPECT_EQ(play("hung_on_disk", "LAPTIME_PROFILE=stuck.txt,run.json").status, 128 + SIGTERM);
  EXPECT_LT(std::chrono::steady_clock::now() - begin, std::chrono::seconds(10));
  EXPECT_EQ(region_at(saved(), {"step"}).calls, 1U);
}

TEST_F(LongJobTests, TheChosenSignalSavesAndResetsNothing) {
  for (const char* name : {"USR1", "sigusr1", " 10 "}) {
    EXPECT_EQ(play("save_and_carry_on", std::string("LAPTIME_SIGNAL='") + name + "'").status, 0);
    EXPECT_EQ(region_at(saved("early.json"), {"step"}).calls, 3U);
    EXPECT_EQ(region_at(saved(), {"step"}).calls, 7U);
    EXPECT_EQ(run_of(saved()).ended, "exit");
    run(folder, "rm *");
  }
}

TEST_F(LongJobTests, SignalsThatTheProgramHandlesIgnoresOrBlocksStayItsOwn) {
  EXPECT_EQ(play("programs_own_signals", "env --default-signal").status, 0);
}

TEST_F(LongJobTests, AHandlerThatChainsOnlyAsksForASave) {
  EXPECT_EQ(play("chaining_handler").status, 0);
  EXPECT_EQ(run_of(saved("early.json")).ended, "running");
}

TEST_F(LongJobTests, NoSignalIsTakenBeforeTheFirstRegionAlsoInAChild) {
  EXPECT_EQ(play("when_signals_are_taken", "env --default-signal").status, 0);
  EXPECT_EQ(files().size(), 2U);
  EXPECT_EQ(calls_in_all_files("child's"), 1U);
  EXPECT_EQ(play("when_signals_are_taken", "LAPTIME_PROFILE= env --default-signal").status, 10);
}

TEST_F(LongJobTests, ABadValueGetsOneLineAndStopsNothing) {
  for (const std::string setting :
       {"INTERVAL=soon", "INTERVAL=-1", "INTERVAL=nan", "INTERVAL=5m", "INTERVAL=1e99",
        "SIGNAL=KILL", "SIGNAL=11", "SIGNAL=USR3", "OVERHEAD=101", "OVERHEAD=1,5", "OVERHEAD=%"}) {
    const Outcome outcome = play("plain step", "LAPTIME_" + setting);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1) << outcome.err;
    EXPECT_TRUE(contains(outcome.err, "laptime: LAPTIME_" + setting.substr(0, setting.find('='))));
    EXPECT_EQ(calls_in_all_files("step"), 1U);
    run(folder, "rm run.json");
  }
}

TEST_F(LongJobTests, TheOverheadVariableSetsTheBudget) {
  play("until_signalled 15", "LAPTIME_OVERHEAD=1%");
  const Region step = region_at(saved(), {"solve", "step"});
  EXPECT_LT(step.timed_calls, step.calls / 2);
}

TEST_F(LongJobTests, AnAutosaveDoesTheSameWithoutTheVariable) {
  for (const std::string occasion : {"interval", "signal", "call"}) {
    EXPECT_EQ(play("autosave " + occasion, "LAPTIME_PROFILE=").status, 0) << occasion;
    EXPECT_EQ(region_at(saved(), {"step"}).calls, 3U);
    EXPECT_EQ(run_of(saved()).ended, "exit");
    EXPECT_EQ(saved().metadata.at("case").text(), "cavity");
    run(folder, "rm run.json");
  }
  EXPECT_EQ(play("autosave terminated", "LAPTIME_PROFILE=").status, 128 + SIGTERM);
  expect_stopped_in_solve("SIGTERM");
  EXPECT_EQ(play("autosave exit", "LAPTIME_PROFILE=").status, 0);
  EXPECT_EQ(run_of(saved()).ended, "exit");
}

TEST_F(LongJobTests, AutosavesInTurnShareOneFile) {
  EXPECT_EQ(play("autosaves_in_turn", "LAPTIME_PROFILE=").status, 0);
  EXPECT_EQ(files().size(), 1U);
  EXPECT_EQ(calls_in_all_files("phase"), 5U);
}

TEST_F(LongJobTests, ASignalDuringAForkLosesNothing) {
  for (int trial = 0; trial < 5; ++trial) {
    EXPECT_EQ(play("terminated_while_forking").status, 128 + SIGTERM);
    EXPECT_EQ(calls_in_all_files("step"), 1U);
    run(folder, "rm run.json");
  }
}

TEST_F(LongJobTests, AnAutosaveRefusesBadOptions) {
  const auto refuses = [](const AutosaveOptions& options, const char* cause) {
    return throws<InputError>([&] { const Autosave saving(options); }, cause);
  };
  const std::string file = folder / "run.json";
  EXPECT_TRUE(refuses({}, "at least one file"));
  EXPECT_TRUE(refuses({{folder / "missing/run.json"}}, "No such file"));
  EXPECT_TRUE(refuses({{file}, -1}, "interval_seconds"));
  EXPECT_TRUE(refuses({{file}, 1, SIGSEGV}, "not one to save on"));
}

TEST_F(LongJobTests, AProgramThatUsesOnlyTheTimerHasAReport) {
  for (const char* ending : {"", "terminated"}) {
    const Outcome outcome = play(std::string("timer_only ") + ending, "LAPTIME_PROFILE=run.json,-");
    EXPECT_EQ(saved().executors.at(0).timer->calls, 3U);
    EXPECT_GE(saved().executors.at(0).timer->total_ms, 6);
    EXPECT_EQ(run_of(saved()).ended, *ending == 0 ? "exit" : "SIGTERM");
    EXPECT_FALSE(contains(outcome.out, "No regions"));
  }
}

TEST_F(LongJobTests, SpansReachOutsideToolsAndTheReport) {
  const std::filesystem::path tools = program_folder() / "listeners";
  EXPECT_EQ(play("interleaved_spans", "LD_LIBRARY_PATH=" + (tools / "new").string()).out,
            "new start first\nnew start second\nnew stop 1\nnew stop 2\n");
  EXPECT_EQ(saved().executors.at(0).spans.size(), 2U);
  if (!LAPTIME_HAS_NVTX) return;
  EXPECT_EQ(
      play("interleaved_spans", "NVTX_INJECTION64_PATH=" + (tools / "libnvtx_listener.so").string())
          .out,
      "start laptime/first\nstart laptime/second\nend laptime/1\nend laptime/2\n");
}

TEST_F(LongJobTests, AProgramThatUsesOnlyTheMacrosHasAReportOfTheWholeRun) {
  const auto begin = std::chrono::steady_clock::now();
  play("macros_only secret-argument");
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - begin;
  const Profile profile = saved();
  EXPECT_EQ(profile.executors.at(0).label, "process");
  const RunInfo facts = run_of(profile);
  const double inside_ms = region_at(profile, {"assemble"}).host.total_ms;
  EXPECT_GE(facts.wall_ms, 190);  // The start is known to a tick of 10 ms.
  EXPECT_LE(facts.wall_ms, took.count());
  EXPECT_NEAR(facts.outside_ms.value(), facts.wall_ms - inside_ms, 1e-6);
  EXPECT_EQ(facts.program, "scenario_program");
  EXPECT_GT(facts.peak_rss_bytes, 1'000'000U);
  EXPECT_EQ(run(folder, "date -u -d " + facts.started + " +%FT%T.%3NZ").out, facts.started + '\n');
  EXPECT_NEAR(std::stod(run(folder, "date -d " + facts.started + " +%s").out),
              static_cast<double>(std::time(nullptr)), 120);
  EXPECT_FALSE(contains(read_file(folder / "run.json"), "secret"));
}

TEST_F(LongJobTests, WorkerThreadsLoseNoRegionAndLeaveTheStepWhole) {
  const Outcome outcome = play("workers_in_a_step", "LAPTIME_PROFILE=run.json,-");
  const Profile profile = saved();
  EXPECT_EQ(region_at(profile, {"step", "task"}).calls, 1U);
  const Region tasks = region_at(profile, {"task"});
  EXPECT_EQ(tasks.calls, 3U);
  EXPECT_EQ(tasks.worker_ms, tasks.host.total_ms);
  EXPECT_EQ(region_at(profile, {"step"}).worker_ms, 0);
  EXPECT_GE(run_of(profile).threads, 4U);
  // "main" encloses "step", so the time inside regions is that of "main" alone.
  EXPECT_NEAR(run_of(profile).wall_ms - run_of(profile).outside_ms.value(),
              region_at(profile, {"main"}).host.total_ms, 1e-6);
  const std::size_t row = outcome.out.find("\nstep ");
  EXPECT_TRUE(contains(outcome.out.substr(row, outcome.out.find('\n', row + 1) - row), "100.0%"));
}

TEST_F(LongJobTests, SavesEveryMillisecondLoseNoCall) {
  const Outcome outcome = play("busy_while_saved", "LAPTIME_INTERVAL=0.001");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(region_at(saved(), {"step"}).calls, 60'000U);
  EXPECT_EQ(region_at(saved(), {"launch", "inner"}).timed_calls, 60'000U);
}

#if LAPTIME_HAS_CLI
TEST_F(LongJobTests, ASolveThatIsTerminatedKeepsItsOutputs) {
  const Outcome outcome =
      run(folder,
          "LAPTIME_INTERVAL=0.1 laptime solve poisson2d:300 --executor host --tolerance 0 "
          "--max-iterations 99999999 -o run.json -o run.trace.json & "
          "until grep -qs iteration run.json; do kill -0 $! || exit; sleep 0.05; done; kill $!; "
          "wait $!");
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_EQ(run_of(saved()).ended, "SIGTERM");
  EXPECT_EQ(saved().metadata.at("solver").text(), "cg");
  EXPECT_EQ(region_at(saved(), {"solve"}).open_calls, 1U);
  EXPECT_TRUE(contains(read_file(folder / "run.trace.json"), "iteration"));
}
#endif

}  // namespace
}  // namespace laptime::test
