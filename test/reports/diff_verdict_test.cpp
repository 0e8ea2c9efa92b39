#include <laptime/profiling/diff.hpp>
#include <laptime/profiling/error.hpp>
#include <nlohmann/json.hpp>
#include <random>

#include "formats/diff/diff_formats.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

std::vector<Profile> solves_taking(const std::vector<double>& times) {
  std::vector<Profile> runs;
  for (const double ms : times) runs.push_back(sample_profile({sample_region("solve", ms)}));
  return runs;
}

std::vector<Profile> steady_solves() { return solves_taking({100, 101, 99, 100, 100}); }

/// Three runs that have these outermost regions.
std::vector<Profile> repeats_of(const std::map<std::string, double>& times) {
  std::vector<Region> regions;
  for (const auto& [name, ms] : times) regions.push_back(sample_region(name, ms));
  return std::vector(3, sample_profile(regions));
}

std::string verdict_line(const Diff& diff) {
  std::string text = printed(diff);
  text.pop_back();
  return text.substr(text.rfind('\n') + 1);
}

template <class Change>
std::vector<Profile> steady_solves_with(Change change) {
  std::vector<Profile> runs = steady_solves();
  for (Profile& run : runs) change(run);
  return runs;
}

std::vector<Profile> solves_of(const std::map<std::string, MetadataValue>& metadata) {
  return steady_solves_with([&](Profile& run) { run.metadata = metadata; });
}

std::vector<Profile> solves_run_with(std::uint64_t threads, int ranks, const char* ended) {
  return steady_solves_with([&](Profile& run) {
    RunInfo& info = run.executors[0].run.emplace();
    info.threads = threads;
    info.ranks = ranks;
    info.ended = ended;
  });
}

TEST(DiffVerdictTests, NoOutlierHidesARegression) {
  const std::vector<std::pair<std::vector<double>, std::vector<double>>> cases{
      {{100, 101, 99, 100, 100}, {130, 131, 129, 130, 600}},
      {{100, 101, 99, 100, 100}, {130, 131, 129, 130, 7}},
      {{100, 101, 99, 100, 100}, {130, 131, 129, 130, 0}},
      {{100, 101, 99, 100, 100}, {130, 131, 129, 900, 600}},
      {{100, 101, 99, 100, 1e9}, {130, 131, 129, 130, 130}},
      {{100, 101, 99, 100, 400}, {130, 131, 129, 130, 600}},
      {{100, 101, 99, 100, 130}, {130, 131, 129, 130, 130}},
      {{100, 101, 99, 100, 100}, {130, 131, 129, 130, 100}},
      {{100.5, 99.5, 130}, {130, 131, 129}},
      {{100.5, 99.5}, {130, 900}},
      {{100, 900}, {130.5, 129.5}},
      {{100}, {130.5, 129.5, 900}},
      {{100.5, 99.5, 100}, {130.5, 129.5, 600}}};
  for (const auto& [before, after] : cases) {
    const Diff diff = compare(solves_taking(before), solves_taking(after));
    EXPECT_EQ(diff.verdict, DiffVerdict::regressed) << diff;
    EXPECT_NEAR(diff.regions.at(0).percent(), 30, 1e-9) << diff;
    EXPECT_FALSE(diff.outliers.empty()) << diff;
  }
}

TEST(DiffVerdictTests, AnOutlierIsNamedAndRaisesNoAlarm) {
  std::vector<Profile> after = solves_taking({100, 600, 99, 101, 100});
  for (Profile& run : after) run.executors[0].regions[0].counters["cells"] = 50;
  const Diff diff = compare(steady_solves(), after);
  EXPECT_EQ(verdict_line(diff), "passed: no region got more than 5% slower");
  EXPECT_TRUE(contains(
      printed(diff),
      "Outlier: run 2 after is left out of 1 row(s); its \"solve\" took 600 ms against 100 ms."));
  EXPECT_EQ(diff.regions.at(0).counters.at(0).after_ms_each, 2);
}

TEST(DiffVerdictTests, APassNeedsEvidence) {
  const auto verdict_on = [](const std::vector<double>& after) {
    return compare(steady_solves(), solves_taking(after)).verdict;
  };
  EXPECT_EQ(verdict_on({102, 103, 101, 102, 102}), DiffVerdict::passed);
  EXPECT_EQ(verdict_on({40, 50, 60, 70, 55}), DiffVerdict::passed);
  EXPECT_EQ(verdict_on({104, 106, 103, 105, 106}), DiffVerdict::inconclusive);
  EXPECT_EQ(verdict_on({100, 100, 100, 200, 200}), DiffVerdict::inconclusive);
  EXPECT_EQ(verdict_on({100, 900}), DiffVerdict::inconclusive);
  EXPECT_EQ(verdict_on({90, 900}), DiffVerdict::inconclusive);

  const std::vector<Profile> noisy = solves_taking({70, 130, 100, 85, 115});
  EXPECT_EQ(verdict_line(compare(noisy, noisy)),
            "inconclusive: \"solve\" may be over 5% slower: too noisy");
  EXPECT_TRUE(contains(squeezed(printed(compare(noisy, noisy))), "solve unclear 100 ms 100 ms"));
  EXPECT_EQ(compare(noisy, noisy, {50}).verdict, DiffVerdict::passed);
}

TEST(DiffVerdictTests, SingleRunsCanRegressButNotPass) {
  EXPECT_EQ(compare(solves_taking({100}), solves_taking({106})).verdict, DiffVerdict::regressed);
  EXPECT_EQ(verdict_line(compare(solves_taking({100}), solves_taking({100}))),
            "inconclusive: one run a side cannot tell a change from noise");
}

TEST(DiffVerdictTests, DisturbedRepeatsRarelyMislead) {
  std::mt19937 random(1);
  const auto disturbed = [&](double ms) {
    std::vector<double> times(5);
    for (double& time : times) time = ms * std::lognormal_distribution<>(0, 0.03)(random);
    times[0] *= std::uniform_real_distribution<>(2, 6)(random);
    return solves_taking(times);
  };
  const auto on_two_speeds = [&] {
    std::vector<double> times(5);
    for (double& time : times)
      time = (random() % 2 == 0 ? 100 : 190) * std::lognormal_distribution<>(0, 0.01)(random);
    return solves_taking(times);
  };
  int false_alarms = 0;
  int false_alarms_on_two_speeds = 0;
  int found = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const auto alarms = [](const Diff& diff) {
      return diff.verdict == DiffVerdict::regressed ? 1 : 0;
    };
    const std::vector<Profile> before = disturbed(100);
    false_alarms += alarms(compare(before, disturbed(100)));
    found += alarms(compare(before, disturbed(120)));
    const std::vector<Profile> erratic = on_two_speeds();
    false_alarms_on_two_speeds += alarms(compare(erratic, on_two_speeds()));
  }
  EXPECT_LE(false_alarms, 20);
  EXPECT_LE(false_alarms_on_two_speeds, 20);
  EXPECT_GE(found, 380);
}

TEST(DiffVerdictTests, ASolveThatGaveUpProvesNothing) {
  const auto converged = solves_of({{"converged", true}, {"iterations", 90}});
  const auto gave_up = solves_of({{"converged", false}, {"iterations", 3}});
  EXPECT_EQ(verdict_line(compare(converged, gave_up)), "inconclusive: 5 run(s) did not converge");
  EXPECT_EQ(compare(gave_up, converged).verdict, DiffVerdict::inconclusive);
  std::vector<Profile> once = converged;
  once[3] = gave_up[3];
  EXPECT_TRUE(contains(printed(compare(converged, once)), "Did not converge: run 4 after."));
  // A fixed number of iterations is the same work each time.
  EXPECT_EQ(compare(gave_up, gave_up).verdict, DiffVerdict::passed);
  EXPECT_EQ(compare(solves_of({{"converged", false}, {"iterations", 9}}), gave_up).verdict,
            DiffVerdict::inconclusive);
}

TEST(DiffVerdictTests, ASolveThatStoppedEarlyIsNotFaster) {
  std::vector<Profile> after = solves_taking({6, 6, 6});
  EXPECT_EQ(compare(steady_solves(), after).regions.at(0).kind, RegionChange::Kind::faster);
  for (Profile& run : after) run.metadata["converged"] = false;
  EXPECT_EQ(compare(steady_solves(), after).regions.at(0).kind, RegionChange::Kind::unknown);
}

TEST(DiffVerdictTests, ALooserToleranceProvesNothing) {
  const auto line_for = [](const char* key, double before, double after) {
    return verdict_line(compare(solves_of({{key, before}}), solves_of({{key, after}})));
  };
  EXPECT_EQ(line_for("tolerance", 1e-8, 1e-7), "inconclusive: the tolerances differ");
  EXPECT_EQ(line_for("relative_residual", 1e-9, 1e-2), "inconclusive: the residuals differ");
  EXPECT_TRUE(contains(line_for("relative_residual", 1e-16, 9e-9), "passed"));
}

TEST(DiffVerdictTests, AWallTimeThatGrewDoesNotPass) {
  const auto lasting = [](double ms) {
    return steady_solves_with([&](Profile& run) { run.executors[0].run.emplace().wall_ms = ms; });
  };
  const Diff diff = compare(lasting(120), lasting(1200));
  EXPECT_EQ(verdict_line(diff), "inconclusive: the wall time grew by 900%, but no region did");
  EXPECT_TRUE(diff.regressions(0).empty());
  EXPECT_EQ(compare(lasting(120), lasting(123)).verdict, DiffVerdict::passed);
  EXPECT_EQ(compare(lasting(120), lasting(1200), {5, "solve"}).verdict, DiffVerdict::passed);
}

TEST(DiffVerdictTests, AMainRegionMustBeEnteredInEveryRun) {
  const auto before = repeats_of({{"setup", 10}, {"solve", 100}});
  auto after = before;
  after[0] = after[2] = sample_profile({sample_region("setup", 10)});
  EXPECT_TRUE(contains(verdict_line(compare(before, after)),
                       "inconclusive: \"solve\" vanished in 2 of 3 runs"));
  EXPECT_FALSE(contains(printed(compare(after, after)), "vanished"));
  after = before;
  for (Profile& run : after) {
    run.executors[0].regions[1].calls = 0;
    run.executors[0].regions[1].host.total_ms = 0;
  }
  EXPECT_EQ(verdict_line(compare(before, after)), "inconclusive: \"solve\" vanished");
}

TEST(DiffVerdictTests, ALargeGainExcusesNoLargeSlowdown) {
  EXPECT_EQ(compare(repeats_of({{"read", 10'000}, {"solve", 200}}),
                    repeats_of({{"read", 5000}, {"solve", 600}}))
                .verdict,
            DiffVerdict::regressed);
}

TEST(DiffVerdictTests, DifferentInputsProveNothing) {
  const auto a = solves_of({{"matrix", "old/a.mtx"}, {"rows", 9}, {"input_digest", "1f"}});
  const auto line_for = [&](const std::map<std::string, MetadataValue>& metadata) {
    return verdict_line(compare(a, solves_of(metadata)));
  };
  const std::string differ = "inconclusive: the inputs differ";
  EXPECT_EQ(line_for({{"matrix", "old/a.mtx"}, {"rows", 9}, {"input_digest", "2e"}}), differ);
  EXPECT_EQ(line_for({{"matrix", "b.mtx"}, {"rows", 9}}), differ);
  EXPECT_EQ(line_for({{"matrix", "a.mtx"}, {"rows", 10}}), differ);
  EXPECT_TRUE(contains(line_for({{"matrix", "new/a.mtx"}, {"rows", 9}}), "passed"));
  EXPECT_TRUE(contains(line_for({{"matrix", "-"}, {"input_digest", "1f"}}), "passed"));

  std::vector<Profile> mixed = solves_of({{"matrix", "a.mtx"}});
  mixed[1].metadata["matrix"] = "b.mtx";
  EXPECT_EQ(verdict_line(compare(mixed, mixed)), differ);
  EXPECT_TRUE(contains(squeezed(printed(compare(mixed, mixed))), "should be repeats"));
}

TEST(DiffVerdictTests, ThreadsRanksAndEndingsMustAgree) {
  const auto usual = solves_run_with(4, 1, "exit");
  EXPECT_EQ(compare(usual, usual).verdict, DiffVerdict::passed);
  EXPECT_EQ(compare(steady_solves(), usual).verdict, DiffVerdict::passed);
  EXPECT_EQ(verdict_line(compare(usual, solves_run_with(5, 2, "exit"))),
            "inconclusive: the numbers of threads differ; the numbers of ranks differ");
  EXPECT_EQ(verdict_line(compare(usual, solves_run_with(4, 1, "SIGTERM"))),
            "inconclusive: 5 run(s) ended by a signal");
  const auto running = solves_run_with(4, 1, "running");
  EXPECT_EQ(verdict_line(compare(usual, running)), "inconclusive: the runs' endings differ");
  EXPECT_EQ(compare(running, running).verdict, DiffVerdict::passed);

  std::vector<Profile> mixed = usual;
  mixed[2].executors[0].run->threads = 5;
  EXPECT_EQ(compare(usual, mixed).verdict, DiffVerdict::passed);
  mixed[2].executors[0].run->threads = 8;
  EXPECT_EQ(compare(usual, mixed).verdict, DiffVerdict::inconclusive);
}

TEST(DiffVerdictTests, AMainRegionMustNotVanish) {
  const auto before = repeats_of({{"setup", 10}, {"solve", 100}, {"log", 2}});
  EXPECT_EQ(verdict_line(compare(before, repeats_of({{"setup", 10}, {"log", 2}}))),
            "inconclusive: \"solve\" vanished");
  EXPECT_EQ(compare(before, repeats_of({{"setup", 10}, {"solve", 100}})).verdict,
            DiffVerdict::passed);
  std::map<std::string, double> many{{"setup", 10}};
  for (int step = 0; step < 30; ++step) many["step " + std::to_string(step)] = 3;
  EXPECT_TRUE(contains(verdict_line(compare(repeats_of(many), repeats_of({{"setup", 10}}))),
                       "and 29 more vanished"));
}

TEST(DiffVerdictTests, TheFloorIgnoresSmallChanges) {
  const auto before = repeats_of({{"log", 2}, {"solve", 100}});
  const auto gained = repeats_of({{"log", 3}, {"solve", 70}});
  EXPECT_TRUE(contains(verdict_line(compare(before, gained)), "passed: 1 row(s) got more than 5%"));
  EXPECT_EQ(compare(before, gained, {5, "", 0.5}).verdict, DiffVerdict::regressed);
  EXPECT_EQ(compare(before, repeats_of({{"log", 12}, {"solve", 70}})).verdict,
            DiffVerdict::regressed);
  const auto same_solve = repeats_of({{"log", 3}, {"solve", 100}});
  EXPECT_EQ(compare(before, same_solve).verdict, DiffVerdict::regressed);
  EXPECT_EQ(compare(before, same_solve, {5, "", 1.5}).verdict, DiffVerdict::passed);
  EXPECT_TRUE(throws<InputError>([&] { compare(before, before, {5, "", -1}); }, "floor"));
}

TEST(DiffVerdictTests, TheFilterSelectsWhatIsJudged) {
  const auto before = repeats_of({{"read", 1e4}, {"solve", 1}, {"write", 50}});
  const auto after = repeats_of({{"read", 2e4}, {"solve", 1}, {"solve again", 1}});
  EXPECT_EQ(compare(before, after, {5, "READ"}).regions.size(), 1U);
  EXPECT_EQ(compare(before, after, {5, "host: read"}).verdict, DiffVerdict::regressed);
  EXPECT_EQ(verdict_line(compare(before, after, {5, "write"})), "inconclusive: \"write\" vanished");
  EXPECT_TRUE(contains(verdict_line(compare(before, after, {5, "solve"})),
                       "inconclusive: \"solve again\" appeared"));
  const auto doubled = repeats_of({{"read", 1e4}, {"solve", 2}});
  EXPECT_EQ(compare(before, doubled, {5, "solve"}).verdict, DiffVerdict::regressed);
  EXPECT_TRUE(throws<InputError>(
      [&] {
        compare(before, after, {5, "slove"});
      },
      "matches no region"));
}

TEST(DiffVerdictTests, EveryFormatKeepsNamesAsText) {
  const std::string name = "a|b <i>*\"\n";
  const Diff diff =
      compare(repeats_of({{name, 10}, {"old", 0.5}}), repeats_of({{name, 20}, {"new", 1}}));
  std::ostringstream json;
  detail::write_diff_json(json, diff);
  const auto document = nlohmann::json::parse(json.str());
  EXPECT_EQ(document["verdict"], "regressed");
  EXPECT_EQ(document["regions"][1]["path"], name);
  EXPECT_EQ(document["regions"][1]["percent"], 100);
  EXPECT_EQ(document["regions"][2]["kind"], "appeared");
  EXPECT_TRUE(document["regions"][2]["before_ms"].is_null());

  std::ostringstream markdown;
  detail::write_diff_markdown(markdown, diff);
  EXPECT_TRUE(contains(markdown.str(), R"(| a\|b &lt;i&gt;\*")"));
  EXPECT_TRUE(contains(markdown.str(), "| **slower** | 10.0 ms | 20.0 ms | +100.0% |"));
  EXPECT_TRUE(contains(markdown.str(), "\n**regressed**: 2 row(s) got more than 5% slower"));
}

TEST(DiffVerdictTests, LongNamesAreShortenedOnlyForReading) {
  const std::string name = "Solver<" + std::string(300, 'x') + ">::apply";
  const Diff diff = compare(repeats_of({{name, 10}}), repeats_of({{name, 20}}));
  EXPECT_EQ(diff.regions.at(0).path, name);
  EXPECT_TRUE(contains(squeezed(printed(diff)), "Solver<...>::apply slower 10.0 ms 20.0 ms"));
  EXPECT_TRUE(contains(verdict_line(diff), "\"Solver<...>::apply\""));
}

}  // namespace
}  // namespace laptime::test
