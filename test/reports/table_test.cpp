#include <cmath>
#include <laptime/executors.hpp>

#include "model/text.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

std::string table(const Profile& profile) { return squeezed(printed(profile)); }

Profile moving(double bytes_per_call, double total_ms) {
  Profile profile =
      sample_profile({sample_region("loop", total_ms, 1, {sample_region("copy", total_ms, 10)})});
  Region& loop = profile.executors[0].regions[0];
  loop.bytes = loop.children[0].bytes = 10 * bytes_per_call;
  loop.flops = loop.children[0].flops = bytes_per_call;
  profile.executors[0].hardware = {100, 1e6, 1e-5};
  return profile;
}

TEST(TableTests, UnitsScale) {
  std::string all;
  for (const double ms : {0.0, 4e-6, 0.9994e-3, 0.9996e-3, 0.0123, 1.5, 999.6, 61e3, 7.2e7})
    all += detail::format_duration(ms) + '|';
  EXPECT_EQ(all, "0|4.00 ns|999 ns|1.00 us|12.3 us|1.50 ms|1.00 s|61.0 s|20.0 h|");
}

TEST(TableTests, FitsAHundredColumnsWithoutLosingAName) {
  Profile profile = moving(1e12, 1e7);
  Region& loop = profile.executors[0].regions[0];
  loop.children.push_back(sample_region(std::string(150, 'n') + "_end", 1));
  loop.calls = 123'456'789'012;
  loop.wait_ms = 999;
  loop.host.estimated = true;
  loop.device = loop.host;
  profile.executors[0].warnings = {std::string(300, 'w')};
  std::istringstream lines(printed(profile));
  for (std::string line; std::getline(lines, line);) EXPECT_LE(line.size(), 100U) << line;
  EXPECT_TRUE(contains(printed(profile), "n_end"));
}

TEST(TableTests, ColumnsAlignWhateverTheScript) {
  EXPECT_TRUE(
      contains(printed(sample_profile({sample_region("größe", 1), sample_region("解解解", 3)})),
               "Region  Calls     Host     Self  Share\n"
               "größe       1  1.00 ms  1.00 ms  25.0%\n"
               "解解解      1  3.00 ms  3.00 ms  75.0%\n"));
}

TEST(TableTests, RatesAreSetAgainstTheMeasuredPeak) {
  EXPECT_TRUE(
      contains(table(moving(4e7, 10)), "copy 10 10.0 ms 10.0 ms 100.0% 40.0 4.00 40% memory"));
  EXPECT_TRUE(contains(table(moving(4e7, 10)), "as measured: memory 100 GB/s."));
}

TEST(TableTests, HostTimesOfAnAsynchronousExecutorGiveNoRates) {
  const auto has_rates = [](const Profile& profile) {
    const bool found = table(profile).find("GB/s") != std::string::npos;
    EXPECT_NE(found, table(profile).find("No rates: this executor only") != std::string::npos);
    return found;
  };
  Profile profile = moving(4e7, 10);
  profile.executors[0].asynchronous = true;
  EXPECT_FALSE(has_rates(profile));
  profile.executors[0].kind = "cuda";
  profile.executors[0].asynchronous = false;
  EXPECT_TRUE(has_rates(profile));
  profile.executors[0].asynchronous.reset();
  EXPECT_FALSE(has_rates(profile));
  Profile mixed = moving(4e7, 10);
  mixed.append(profile);
  EXPECT_FALSE(has_rates(mixed));
  Region& loop = profile.executors[0].regions[0];
  loop.device = loop.host;
  EXPECT_TRUE(has_rates(profile));
}

TEST(TableTests, DataThatMayFitInTheCacheIsMarked) {
  EXPECT_TRUE(contains(table(moving(3e5, 0.01)), "loop 1 10.0 us 0 100.0% 300 30.0 in cache "));
  const std::string blocks = table(moving(9e5, 0.1));
  EXPECT_TRUE(contains(blocks, "90.0 9.00 90% memory c "));
  EXPECT_TRUE(contains(blocks, "c: the data may fit in the 1.00 MB cache"));
  EXPECT_FALSE(contains(table(moving(3e8, 10)), "may fit"));
  EXPECT_TRUE(contains(table(moving(3e8, 10)), "300 30.0 >memory"));
}

TEST(TableTests, SpansNearTheResolutionAreFlagged) {
  EXPECT_TRUE(contains(table(moving(100, 5e-4)), "copy 10 500 ns*"));
  EXPECT_FALSE(contains(table(moving(100, 1)), "resolution"));
}

TEST(TableTests, TheHostProbeGivesAPeak) {
  const auto executor = HostExecutor::create();
  const double gbs = executor->measure_bandwidth();
  EXPECT_GT(gbs, 0.01);
  EXPECT_LT(gbs, 1e5);
  EXPECT_EQ(executor->profile().executors[0].hardware.bandwidth_gbs, gbs);
}

Profile four_ranks() {
  Profile all;
  for (const int rank : {3, 0, 2, 1}) {
    std::vector<Region> regions{sample_region("compute", rank == 2 ? 50 : 10, 5)};
    if (rank == 1) regions.push_back(sample_region("write", 4));
    all.append(sample_profile(regions, rank));
  }
  return all;
}

TEST(RankTests, EachRegionShowsItsSpreadOverAllRanks) {
  const std::string text = table(four_ranks());
  EXPECT_TRUE(contains(text, "compute 20 80.0 ms"));
  EXPECT_TRUE(contains(text, "compute 10.0 ms 2.00 ms 2.00 ms 10.0 ms 10.0 ms"));
  EXPECT_TRUE(contains(text, "compute 4/4 10.0 ms 20.0 ms 50.0 ms 2 150%"));
  EXPECT_TRUE(contains(text, "write 1/4 0 1.00 ms 4.00 ms 1 300%"));
  EXPECT_TRUE(contains(text, "Ranks are unbalanced: \"compute\" takes 50.0 ms on rank 2"));
  const Scratch folder;
  four_ranks().save(folder / "p.csv");
  EXPECT_TRUE(contains(read_file(folder / "p.csv"), ",4,10,20,50,2,150\r\n"));
}

TEST(RankTests, RanksOnDifferentGpusOfANodeBelongTogether) {
  Profile profile = four_ranks();
  for (ExecutorProfile& executor : profile.executors) {
    executor.kind = "cuda";
    executor.label = "cuda:" + std::to_string(executor.rank);
  }
  EXPECT_TRUE(contains(table(profile), "cuda (CPU), summed over 4 ranks"));
  for (ExecutorProfile& executor : profile.executors) executor.rank = 0;
  EXPECT_TRUE(contains(table(profile), "cuda:3 (CPU)"));
  EXPECT_FALSE(contains(table(profile), "summed"));
}

TEST(TableTests, AnEstimateWithoutABoundIsMarkedAndIsNoEvidence) {
  Profile profile = moving(9e7, 10);
  Times& copy = profile.executors[0].regions[0].children[0].host;
  copy.estimated = true;
  copy.error_ms = 1;
  EXPECT_TRUE(contains(table(profile), "Bound by memory bandwidth"));
  copy.error_ms = INFINITY;
  const std::string text = table(Profile::from_json(profile.to_json()));
  for (const char* part :
       {"copy 10 ~10.0 ms? ", "10 unknown", "?: the estimate has no error bound"})
    EXPECT_TRUE(contains(text, part));
  EXPECT_FALSE(contains(text, "Bound by"));
  const Scratch folder;
  profile.append(moving(9e7, 10));
  profile.save(folder / "p.csv");
  EXPECT_TRUE(contains(read_file(folder / "p.csv"), ",true,inf,"));
}

TEST(RankTests, ARankWithoutDeviceTimesDoesNotInflateRates) {
  for (const int untimed_rank : {0, 1}) {
    Profile all;
    for (const int rank : {0, 1}) {
      Region copy = sample_region("copy", 10, 10);
      copy.bytes = rank == untimed_rank ? 12e8 : 4e8;
      if (rank != untimed_rank) copy.device = copy.host;
      all.append(sample_profile({copy}, rank));
    }
    EXPECT_TRUE(contains(table(all), "copy 20 ~40.0 ms? ~40.0 ms ~100.0% 20.0 ms ~40.0 "));
    EXPECT_TRUE(contains(table(all), "1.00 ms 10 unknown"));
  }
}

TEST(RankTests, FirstCallsAreJudgedOnEachRank) {
  Profile all;
  for (int rank = 0; rank < 8; ++rank) {
    Region step = sample_region("step", 10, 10);
    if (rank > 0) step.host = {100, 100, 91, 1, 1, 91, 91, false, 0, {{1, 9}, {91, 1}}};
    all.append(sample_profile({step}, rank));
  }
  EXPECT_TRUE(contains(table(all), "step 91.0 ms 1.00 ms 1.00 ms 91.0 ms 91.0 ms"));
  EXPECT_TRUE(contains(table(all),
                       "took 91.0 ms the first time against a median of 1.00 ms (means over 7 of 8 "
                       "ranks), which is 90% of all"));
}

TEST(TableTests, OneThreadsRateIsNotSetAgainstTheMachinesPeak) {
  Profile profile = moving(4e7, 10);
  profile.append(moving(4e7, 10));
  EXPECT_TRUE(contains(table(profile), "copy 20 20.0 ms 20.0 ms 100.0% 40.0 4.00 40%"));
  Region& copy = profile.executors[0].regions[0].children[0];
  copy.threads = 2;
  EXPECT_TRUE(contains(table(profile), "copy 20 20.0 ms 20.0 ms 100.0% 40.0 4.00 /thread"));
  copy.device = copy.host;
  profile.executors.pop_back();
  EXPECT_FALSE(contains(table(profile), "/thread"));
  profile.executors[0].timeline.stream_per_thread = true;
  EXPECT_TRUE(contains(table(Profile::from_json(profile.to_json())), "4.00 /thread"));
}

TEST(RankTests, ARankThatIsSlowerEverywhereIsNamed) {
  Profile all;
  for (int rank = 0; rank < 4; ++rank) {
    const double ms = rank == 3 ? 12 : 10;
    all.append(sample_profile({sample_region("a", ms), sample_region("b", ms)}, rank));
  }
  EXPECT_TRUE(contains(table(all), "(all regions) 4/4 20.0 ms 21.0 ms 24.0 ms 3 14%"));
  EXPECT_TRUE(contains(table(all), "Rank 3 is the slowest overall: its regions take 24.0 ms"));
  all.executors.pop_back();
  EXPECT_FALSE(contains(table(all), "slowest overall"));
}

}  // namespace
}  // namespace laptime::test
