#include <random>

#include "model/findings.hpp"
#include "model/trend.hpp"
#include "reports/simulated_history.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

std::vector<std::string> slowdowns_in(const Profile& profile) {
  std::vector<std::string> found;
  for (const detail::Section& section : detail::make_sections(profile)) {
    for (const std::string& finding : detail::findings(section)) {
      if (finding.rfind("Slower over time", 0) == 0) found.push_back(finding);
    }
  }
  return found;
}

std::string only_slowdown(const Profile& profile) {
  const std::vector<std::string> found = slowdowns_in(profile);
  return found.size() == 1 ? found[0] : std::to_string(found.size()) + " findings";
}

double triples_halfway(int call) { return call < 5000 ? 1.1 : 3.1; }

TEST(SlowdownTests, AStepIsNamedWithItsChangeCallAndMoment) {
  const Profile profile = sample_profile({simulated_loop(10'000, triples_halfway)});
  EXPECT_TRUE(
      contains(squeezed(printed(profile)),
               "Slower over time: \"step\" went from 1.10 ms to 3.10 ms a call, in a sudden "
               "step at about call 5000, 5.50 s into the run."));
}

TEST(SlowdownTests, ADriftIsCalledOne) {
  const Region step = simulated_loop(10'000, [](int call) { return 1 + call / 5000.0; });
  EXPECT_TRUE(
      contains(only_slowdown(sample_profile({step})), "in a steady drift from about call 1, "));
}

/// 10,000 calls of "step", in which each of the parts is called once.
Region step_of(const std::vector<DurationOfCall>& parts, const DurationOfCall& own) {
  std::vector<std::vector<SimulatedCall>> inner(parts.size());
  std::vector<SimulatedCall> outer;
  double now_ms = 0;
  for (int call = 0; call < 10'000; ++call) {
    const double begin_ms = now_ms;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      inner[part].push_back({now_ms += parts[part](call), parts[part](call)});
    }
    now_ms += own(call);
    outer.push_back({now_ms, now_ms - begin_ms});
  }
  Region step = region_with_calls("step", outer);
  for (std::size_t part = 0; part < parts.size(); ++part) {
    step.children.push_back(region_with_calls("part " + std::to_string(part), inner[part]));
  }
  return step;
}

TEST(SlowdownTests, TheDeepestRegionThatExplainsItIsNamed) {
  const DurationOfCall steady = [](int) { return 1.0; };
  const DurationOfCall tiny = [](int call) { return triples_halfway(call) / 1000; };
  const auto found = [](const Region& step) { return only_slowdown(sample_profile({step})); };
  EXPECT_TRUE(
      contains(found(step_of({steady, triples_halfway}, steady)), "\"step > part 1\" went"));
  EXPECT_TRUE(contains(found(step_of({steady, tiny}, triples_halfway)), "\"step\" went"));
  EXPECT_TRUE(contains(found(step_of(std::vector<DurationOfCall>(8, triples_halfway), steady)),
                       "\"step\" went"));
  EXPECT_EQ(found(step_of({triples_halfway, triples_halfway}, steady)), "2 findings");
  EXPECT_EQ(found(step_of({tiny}, steady)), "0 findings");
}

TEST(SlowdownTests, IsFoundInAKilledJobOnTheDeviceAndOnWorkers) {
  Region step = simulated_loop(10'000, triples_halfway);
  Region solve = sample_region("solve", 21'000, 1, {step});
  solve.calls = solve.timed_calls = 0;
  solve.open_calls = 1;
  EXPECT_TRUE(contains(only_slowdown(sample_profile({solve})), "\"solve > step\" went"));

  step.worker_ms = step.host.total_ms;
  EXPECT_TRUE(contains(only_slowdown(sample_profile({sample_region("wait", 21'000), step})),
                       "\"step\" went"));

  step.device = step.host;
  step.device->estimated = true;
  step.device->error_ms = INFINITY;
  for (History::Interval& interval : step.history.intervals)
    interval.device_ms = interval.host_ms / 2;
  step.history.intervals.back().device_ms.reset();
  EXPECT_TRUE(contains(only_slowdown(sample_profile({step})),
                       "from ~550 us to ~1.55 ms a call on the device"));
}

TEST(SlowdownTests, RanksMustThemselvesGetSlower) {
  Profile slowing;
  Profile uneven;
  for (int rank = 0; rank < 4; ++rank) {
    slowing.append(sample_profile({simulated_loop(10'000, triples_halfway, rank)}, rank));
    uneven.append(
        sample_profile({simulated_loop(10'000, [&](int) { return rank == 0 ? 3 : 1; })}, rank));
  }
  EXPECT_TRUE(contains(only_slowdown(slowing), "about call 5000 of each rank, 5.50 s into"));
  EXPECT_EQ(only_slowdown(uneven), "0 findings");
}

/// One seeded run, of random length and speed, whose calls vary by a tenth or so.
class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed) {}

  double between(double low, double high) {
    return std::uniform_real_distribution<>(low, high)(random_);
  }
  double log_between(double low, double high) { return low * std::pow(high / low, between(0, 1)); }
  double noise(double sigma) { return std::lognormal_distribution<>(0, sigma)(random_); }

  /// `factor` gets the part of the calls that is done, from 0 to 1.
  std::optional<detail::Rise> rise(const std::function<double(double done)>& factor) {
    const double ms = log_between(1, 8);
    const Region step = simulated_loop(
        calls, [&](int call) { return ms * noise(0.1) * factor(1.0 * call / calls); },
        between(0, 1e4));
    return detail::find_rise(step.history, false);
  }

 private:
  std::mt19937 random_;

 public:
  int calls = static_cast<int>(log_between(300, 3000));
};

constexpr int trials = 300;

/// In how many trials `happens` holds.
int count_trials(const std::function<bool(Trial&)>& happens) {
  int count = 0;
  for (unsigned seed = 0; seed < trials; ++seed) {
    Trial trial(seed);
    count += happens(trial) ? 1 : 0;
  }
  return count;
}

TEST(SlowdownTrialTests, SteadyAndNoisyWorkIsSilent) {
  EXPECT_EQ(0, count_trials([](Trial& trial) { return !!trial.rise([](double) { return 1; }); }));
  EXPECT_EQ(0, count_trials([](Trial& trial) {
              const double sigma = trial.between(0.3, 1.5);
              return !!trial.rise([&](double) { return trial.noise(sigma); });
            }))
      << "log-normal";
  EXPECT_EQ(
      0, count_trials([](Trial& trial) {
        const double tail = trial.between(1.1, 2.5);
        return !!trial.rise([&](double) { return std::pow(trial.between(1e-9, 1), -1 / tail); });
      }))
      << "Pareto";
  EXPECT_EQ(0, count_trials([](Trial& trial) {
              const double chance = trial.log_between(1e-3, 0.05);
              const double size = trial.log_between(5, 500);
              return !!trial.rise([&](double) { return trial.between(0, 1) < chance ? size : 1; });
            }))
      << "rare outliers";
  EXPECT_EQ(0, count_trials([](Trial& trial) {
              const double first = trial.between(0, 1);
              const double second = trial.between(0.9, 1);
              return !!trial.rise([&](double done) {
                return std::abs(done - first) < 0.005 || std::abs(done - second) < 0.005 ? 4 : 1;
              });
            }))
      << "disturbed twice";
}

TEST(SlowdownTrialTests, PeriodicWorkIsSilent) {
  const std::vector<std::function<double(double phase, double duty)>> shapes{
      [](double phase, double duty) { return phase < duty ? 1 : 0; },
      [](double phase, double) { return phase; }, [](double phase, double) { return 1 - phase; },
      [](double phase, double) { return 0.5 + 0.5 * std::sin(6.283 * phase); }};
  for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
    for (const double most_cycles : {6.0, 150.0}) {
      EXPECT_EQ(0, count_trials([&](Trial& trial) {
                  const double period = std::floor(trial.calls / trial.log_between(2, most_cycles));
                  const double cycles = trial.calls / period;
                  const double start = (std::floor(trial.between(0, period)) + 0.5) / period;
                  const double duty = trial.between(0.05, 0.9);
                  const double height = trial.log_between(0.3, 10);
                  return !!trial.rise([&](double done) {
                    return 1 + height * shapes[shape](std::fmod(start + cycles * done, 1), duty);
                  });
                }))
          << "shape " << shape << ", up to " << most_cycles << " cycles";
    }
  }
}

TEST(SlowdownTrialTests, WarmUpRecoveryAndShortRunsAreSilent) {
  EXPECT_EQ(0, count_trials([](Trial& trial) {
              const double length = trial.log_between(0.01, 1);
              return !!trial.rise([&](double done) { return 1 + 3 * std::exp(-done / length); });
            }))
      << "warm-up";
  EXPECT_EQ(0, count_trials([](Trial& trial) {
              const double from = trial.between(0.05, 0.7);
              const double to = trial.between(from, 0.9);
              return !!trial.rise([&](double done) { return done > from && done < to ? 3 : 1; });
            }))
      << "went away again";
  EXPECT_FALSE(detail::find_rise(
      simulated_loop(10, [](int call) { return 100 * (1 + call); }).history, false));
  EXPECT_FALSE(detail::find_rise(
      simulated_loop(10'000, [](int call) { return triples_halfway(call) / 500; }).history, false));
}

TEST(SlowdownTrialTests, StepsAreFoundWhereTheyHappen) {
  for (const double latest : {0.0, 0.9}) {
    EXPECT_GE(count_trials([&](Trial& trial) {
                const double at = std::max(trial.between(0.2, 0.9), latest);
                const double factor = trial.log_between(1.5, 10);
                const auto rise = trial.rise([&](double done) {
                  return done == 0 ? 10 : done < at ? 1 : factor;
                });
                return rise && rise->is_step &&
                       std::abs(rise->calls_before / trial.calls - at) < 0.05 &&
                       std::abs(rise->to_ms / rise->from_ms / factor - 1) < 0.2;
              }),
              0.97 * trials)
        << latest;
  }
}

TEST(SlowdownTrialTests, AStepIsFoundDespiteNoiseAndDisturbances) {
  EXPECT_GE(count_trials([](Trial& trial) {
              const double disturbed = trial.between(0.1, 0.4);
              return !!trial.rise([&](double done) {
                return trial.noise(0.5) * (done > 0.5 || std::abs(done - disturbed) < 0.01 ? 3 : 1);
              });
            }),
            0.95 * trials);
}

TEST(SlowdownTrialTests, DriftsAreFoundWhereTheyBegin) {
  EXPECT_GE(count_trials([](Trial& trial) {
              const double from = std::max(trial.between(-0.5, 0.6), 0.0);
              const double height = trial.log_between(0.7, 8);
              const auto rise = trial.rise([&](double done) {
                return 1 + height * std::max(done - from, 0.0) / (1 - from);
              });
              return rise && !rise->is_step &&
                     std::abs(rise->calls_before / trial.calls - from) < 0.2;
            }),
            0.97 * trials);
}

}  // namespace
}  // namespace laptime::test
