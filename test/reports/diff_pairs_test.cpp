#include <algorithm>
#include <cmath>
#include <laptime/profiling/error.hpp>
#include <random>

#include "model/diff/pairs.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

/// A simulated machine, on which every run takes one second of the time allowed.
struct NoisyMachine {
  double scatter = 0.01;         ///< Of each region by itself.
  double drift = 0;              ///< The step of a random walk in the machine's speed.
  double disturbed_share = 0;    ///< Of the regions, each taking up to four times as long.
  double second_run_factor = 1;  ///< For the second run of each pair.
  std::mt19937 random{1};
  double slowness = 0;
  int runs = 0;

  double time_of(double ms) {
    const bool is_disturbed = std::bernoulli_distribution(disturbed_share)(random);
    return ms * std::exp(slowness + scatter * std::normal_distribution<>()(random)) *
           (is_disturbed ? std::uniform_real_distribution<>(1, 4)(random) : 1) *
           (runs % 2 == 1 ? second_run_factor : 1);
  }

  detail::TimedRun run(double smooth_factor) {
    slowness += drift * std::normal_distribution<>()(random);
    const double pressure = time_of(60);
    const double smooth = time_of(40 * smooth_factor);
    ++runs;
    return {sample_profile({sample_region(
                "step", pressure + smooth, 1,
                {sample_region("pressure", pressure), sample_region("smooth", smooth)})}),
            pressure + smooth + 5};
  }

  detail::PairPlan plan(double smooth_factor, int most_pairs) {
    runs = 0;
    slowness = 0;
    return {[this, smooth_factor](std::size_t side) { return run(side == 0 ? 1 : smooth_factor); },
            [this] { return runs; }, 2.0 * (most_pairs + 1), static_cast<std::uint32_t>(random())};
  }

  Diff diff(double smooth_factor, int most_pairs, double threshold = 5) {
    return detail::compare_in_pairs(plan(smooth_factor, most_pairs), {threshold});
  }
};

bool blames_smooth(const Diff& diff) {
  return std::any_of(diff.regions.begin(), diff.regions.end(), [](const RegionChange& change) {
    return change.path == "step > smooth" && change.verdict == DiffVerdict::regressed;
  });
}

TEST(DiffPairsTests, StopsAsSoonAsTheVerdictIsClear) {
  NoisyMachine quiet;
  const Diff same = quiet.diff(1, 500);
  EXPECT_EQ(same.verdict, DiffVerdict::passed);
  EXPECT_EQ(quiet.runs, 22);
  const Diff slower = quiet.diff(1.2, 500);
  EXPECT_EQ(slower.verdict, DiffVerdict::regressed);
  EXPECT_EQ(slower.runs_after, 10U);
  EXPECT_NEAR(slower.regressions(15).at(0).percent(), 20, 2);
}

TEST(DiffPairsTests, StartsNoPairThatWouldNotFit) {
  NoisyMachine wild{0.5};
  const Diff diff = wild.diff(1, 12);
  EXPECT_EQ(wild.runs, 26);
  EXPECT_EQ(diff.verdict, DiffVerdict::inconclusive);
  EXPECT_TRUE(contains(printed(diff), "Time was up after 12 pair(s)."));
  for (const int most_pairs : {0, 1}) {
    EXPECT_EQ(wild.diff(9, most_pairs).verdict, DiffVerdict::regressed);
    EXPECT_EQ(wild.runs, 2 * (most_pairs + 1));
  }
}

TEST(DiffPairsTests, LeavesOutTheWarmUpAndNamesOutliers) {
  for (const int most_pairs : {6, 30}) {
    NoisyMachine quiet;
    detail::PairPlan plan = quiet.plan(1, most_pairs);
    plan.run = [&](std::size_t side) {
      const int pair = quiet.runs / 2;
      return quiet.run(pair == 0 ? 100 : side == 0 ? 1 : pair == 3 ? 10 : 1.2);
    };
    const Diff diff = detail::compare_in_pairs(plan, {});
    EXPECT_TRUE(blames_smooth(diff)) << diff;
    ASSERT_FALSE(diff.outliers.empty());
    EXPECT_EQ(diff.outliers[0].run, "run 3 after");
  }
}

TEST(DiffPairsTests, MeetsItsTargetOnDriftingAndDisturbedMachines) {
  for (NoisyMachine machine : {NoisyMachine{0.05}, NoisyMachine{0.03, 0.1},
                               NoisyMachine{0.08, 0.03, 0.15}, NoisyMachine{0.03, 0, 0, 1.15}}) {
    int false_alarms = 0;
    int named = 0;
    for (int trial = 0; trial < 80; ++trial) {
      false_alarms += machine.diff(1, 70).verdict == DiffVerdict::regressed ? 1 : 0;
      named += blames_smooth(machine.diff(1.2, 70)) ? 1 : 0;
    }
    EXPECT_LE(false_alarms, 4);
    EXPECT_GE(named, 76);
  }
}

TEST(DiffPairsTests, SeesThroughAMachineThatDelaysManyRuns) {
  NoisyMachine overloaded{0.01, 0, 0.3};
  int named = 0;
  int false_alarms = 0;
  for (int trial = 0; trial < 40; ++trial) {
    named += blames_smooth(overloaded.diff(1.2, 50)) ? 1 : 0;
    false_alarms += overloaded.diff(1, 50).verdict == DiffVerdict::regressed ? 1 : 0;
  }
  EXPECT_GE(named, 38);
  EXPECT_LE(false_alarms, 2);
}

TEST(DiffPairsTests, ASlowdownThatSparesEveryThirdRunDoesNotPass) {
  NoisyMachine quiet;
  detail::PairPlan plan = quiet.plan(1, 50);
  plan.run = [&](std::size_t side) {
    return quiet.run(side == 1 && quiet.runs / 2 % 3 != 0 ? 2 : 1);
  };
  EXPECT_TRUE(blames_smooth(detail::compare_in_pairs(plan, {})));
}

TEST(DiffPairsTests, LookingEarlyAddsNoMistakes) {
  NoisyMachine machine{0.2};
  int false_alarms = 0;
  int false_passes = 0;
  for (int trial = 0; trial < 200; ++trial) {
    false_alarms += machine.diff(1, 60, 0).verdict == DiffVerdict::regressed ? 1 : 0;
    false_passes += machine.diff(1.21, 60, 20).verdict == DiffVerdict::passed ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 5);
  EXPECT_LE(false_passes, 10);
}

TEST(DiffPairsTests, ComparesWallTimesWhereNothingIsRecorded) {
  NoisyMachine quiet;
  detail::PairPlan plan = quiet.plan(1, 50);
  plan.run = [&](std::size_t side) {
    return detail::TimedRun{{}, quiet.run(side == 0 ? 1 : 2).wall_ms};
  };
  const Diff diff = detail::compare_in_pairs(plan, {});
  EXPECT_EQ(diff.regressions(5).at(0).path, "(wall time)");
  EXPECT_TRUE(contains(printed(diff), "only wall times"));

  plan = quiet.plan(1, 50);
  plan.run = [&](std::size_t side) {
    detail::TimedRun run = quiet.run(1);
    if (side == 1) run.profile = {};
    return run;
  };
  EXPECT_TRUE(
      contains(printed(detail::compare_in_pairs(plan, {})), "inconclusive: \"step\" vanished"));
}

TEST(DiffPairsTests, RefusesAFilterRightAfterTheWarmUp) {
  NoisyMachine quiet;
  EXPECT_TRUE(throws<InputError>(
      [&] {
        detail::compare_in_pairs(quiet.plan(1, 50), {5, "x"});
      },
      "matches no region"));
  EXPECT_EQ(quiet.runs, 2);
}

}  // namespace
}  // namespace laptime::test
