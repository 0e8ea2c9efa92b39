// What a report says before its tables, on profiles with a planted cause.

#include <set>
#include <sstream>

#include "formats/text/report.hpp"
#include "model/findings.hpp"
#include "model/short_names.hpp"
#include "model/text.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

std::string report_of(const Profile& profile) { return squeezed(printed(profile)); }

std::string findings_in(const Profile& profile) {
  std::string all;
  for (const detail::Section& section : detail::make_sections(profile)) {
    for (const std::string& finding : detail::findings(section)) all += finding + '\n';
  }
  return all;
}

Profile dense_product(double gflops) {
  Region product = sample_region("dgemm NN 900x900x900", 100, 10);
  product.flops = gflops * 1e8;
  product.bytes = 1e8;
  product.precision = "fp64";
  Profile profile = sample_profile({product, sample_region("read", 20)});
  profile.executors[0].hardware = {20, 1e6, 0, {50, 100, 1}};
  return profile;
}

Profile with_wall_time(Profile profile, double wall_ms) {
  profile.executors[0].run.emplace().wall_ms = wall_ms;
  return profile;
}

Region on_device(Region region, double host_ms) {
  region.device = region.host;
  region.host = sample_region("", host_ms, region.calls).host;
  return region;
}

TEST(AnswerTests, AReportOpensWithTheWallTimeTheHottestNameAndItsLimit) {
  EXPECT_EQ(report_of(with_wall_time(dense_product(10), 130))
                .find("Run: wall time 130 ms, outside all regions 10.0 ms. host (CPU) Regions take "
                      "120 ms of host time. Most of it, 83%, is in \"dgemm NN 900x900x900\" (10 "
                      "calls). It reaches 10.0 GFLOP/s, 20% of the fp64 arithmetic peak."),
            0U)
      << report_of(with_wall_time(dense_product(10), 130));
  EXPECT_TRUE(contains(report_of(sample_profile({sample_region("a", 1)})), "limit is not known"));
}

TEST(AnswerTests, WorkInsideARegionSaysNothingOfItsOwnTime) {
  Profile profile = dense_product(10);
  std::vector<Region>& regions = profile.executors[0].regions;
  Region setup = sample_region("setup", 900, 1, regions);
  setup.flops = regions[0].flops;
  setup.bytes = regions[0].bytes;
  regions = {setup};
  EXPECT_TRUE(contains(report_of(profile), "\"setup\" itself. It declares no work of its own"));
}

TEST(AnswerTests, ANameIsSummedOverItsPathsWithRecursionOnce) {
  const Region inner = sample_region("cycle", 30, 4, {sample_region("smooth", 25, 4)});
  const std::string text = report_of(
      sample_profile({sample_region("cycle", 80, 2, {sample_region("smooth", 40, 2), inner}),
                      sample_region("smooth", 20)}));
  EXPECT_TRUE(contains(text, "smooth 7 85.0 ms 85.0 ms 85.0% cycle 6 80.0 ms 15.0 ms 15.0%"));
}

TEST(AnswerTests, TheShapesOfARoutineAreOneName) {
  const std::string text = report_of(
      sample_profile({sample_region("dgemm NN 9x9x9", 30), sample_region("dgemm NT 8x8x8", 30),
                      sample_region("step one", 35), sample_region("step two", 5)}));
  EXPECT_TRUE(contains(text, "Most of it, 60%, is in \"dgemm\" (2 calls, 2 shapes)"));
  EXPECT_TRUE(contains(text, "dgemm (2 shapes) 2 60.0 ms 60.0 ms 60.0% step one 1 35.0 ms"));
}

TEST(AnswerTests, AFilterSumsOnlyThePathsThatMatch) {
  const Region smooth = sample_region("smooth", 20, 1, {sample_region("mult", 20, 2)});
  const Profile profile =
      sample_profile({sample_region("solve", 50, 1, {sample_region("mult", 30, 3), smooth}),
                      sample_region("mult", 50, 5)});
  const auto names = [&](const char* filter) {
    detail::ReportOptions options;
    options.names_only = true;
    options.filter = filter;
    std::ostringstream out;
    detail::write_report(out, profile, options);
    return squeezed(out.str());
  };
  EXPECT_TRUE(contains(names("mult"), "mult 10 100 ms"));
  EXPECT_TRUE(contains(names("solve > mult"), "mult 3 30.0 ms"));
  EXPECT_TRUE(contains(names("solve/mult"), "mult 5 50.0 ms"));
  EXPECT_TRUE(contains(names("mult/solve"), "No region matches"));
}

TEST(AnswerTests, SharesAreOfTheMeanAndASlowRankHasItsOwnHottestName) {
  const auto job = [](double slow_ms) {
    Profile all;
    for (int rank = 0; rank < 10; ++rank) {
      const double ms = rank == 2 ? slow_ms : 10;
      all.append(sample_profile(
          {sample_region("step", ms, 1, {sample_region("solve", ms)}), sample_region("init", 40)},
          rank));
    }
    return report_of(all);
  };
  EXPECT_TRUE(contains(job(160), "Most of the mean, 62%, is in \"init\""));
  EXPECT_TRUE(contains(job(160), "On rank 2 the hottest is \"solve\" (80%)."));
  EXPECT_FALSE(contains(job(12), "On rank"));
  EXPECT_TRUE(
      contains(report_of(sample_profile({sample_region("a", 1)})), "All of it is in \"a\""));
}

TEST(AnswerTests, ALabelOnSomeRanksSaysWhich) {
  Profile all = sample_profile({sample_region("a", 1)});
  all.executors[0].label = "writer";
  for (int rank = 0; rank < 4; ++rank) all.append(sample_profile({sample_region("b", 1)}, rank));
  EXPECT_TRUE(contains(report_of(all), "writer (CPU), rank 0 of 4 "));
  EXPECT_TRUE(contains(report_of(all), "host (CPU), summed over 4 ranks "));
}

TEST(AnswerTests, TheNotesOnLibraryCallsFitTheirLanes) {
  Region timed = on_device(sample_region("gemm", 80), 1);
  timed.lane = "stream";
  timed.flops = 1e9;
  Profile profile = sample_profile({timed});
  profile.executors[0].label = "process";
  profile.append(Profile(profile));
  profile.append(sample_profile({}));
  const std::string text = report_of(profile);
  EXPECT_TRUE(contains(text, "summed over 2 processes"));
  EXPECT_TRUE(contains(text, "Lane stream: 160 ms of device time."));
  for (const char* noise : {"No wait", "may enclose", "Share: of the"}) {
    EXPECT_FALSE(contains(text, noise));
  }
  timed.lane = "not timed";
  timed.device.reset();
  profile.executors[0].regions.push_back(timed);
  EXPECT_TRUE(contains(report_of(profile), "No rates on the lane \"not timed\":"));
  EXPECT_TRUE(contains(report_of(profile), "except on a lane that has device times"));
}

TEST(FindingTests, WaitingInMpiIsNotWaitingForTheDevice) {
  Region step = on_device(sample_region("step", 20, 10), 100);
  step.children = {sample_region("MPI_Wait", 90, 10)};
  step.wait_ms = step.children[0].wait_ms = 90;
  EXPECT_TRUE(contains(findings_in(sample_profile({step})), "waiting in MPI, most"));
  step.children[0].name = "read back";
  EXPECT_TRUE(contains(findings_in(sample_profile({step})), "waiting for the device, most"));
}

TEST(FindingTests, RanksOfDifferentRunsAreNotCompared) {
  const auto job = [](const char* slow_rank_started) {
    Profile all;
    for (int rank = 0; rank < 4; ++rank) {
      all.append(with_wall_time(
          sample_profile({sample_region("work", rank == 3 ? 190 : 110)}, rank), 200));
      all.executors.back().run->started = rank == 3 ? slow_rank_started : "2026-01-02T00:00:00Z";
    }
    return all;
  };
  EXPECT_TRUE(contains(findings_in(job("2026-01-02T00:00:00Z")), "Rank 3 is the slowest"));
  EXPECT_EQ(findings_in(job("2026-01-01T00:00:00Z")), "");
  EXPECT_TRUE(contains(report_of(job("2026-01-01T00:00:00Z")),
                       "(rank 3, which may be left from an earlier run)"));
}

TEST(FindingTests, OneLateOutlierDominates) {
  const auto calls = [](double first_ms, std::uint64_t slow_calls) {
    const double total_ms = 40'000 * 560e-6 + 12.0 * static_cast<double>(slow_calls);
    Region step = sample_region("step", total_ms, 40'000 + slow_calls);
    step.host = {total_ms, total_ms, first_ms, 5e-4, 560e-6,
                 6e-4,     12,       false,    0,    {{560e-6, 40'000}, {12, slow_calls}}};
    return sample_profile({step});
  };
  EXPECT_TRUE(contains(findings_in(calls(6e-4, 1)),
                       "One late outlier dominates: a call of \"step\" took 12.0 ms against a "
                       "median of 560 ns, which is 35% of all host time"));
  EXPECT_FALSE(contains(findings_in(calls(12, 1)), "outlier"));
  EXPECT_TRUE(contains(
      findings_in(calls(6e-4, 2)),
      "A few late outliers dominate: calls of \"step\" took up to 12.0 ms against a median of 560 "
      "ns. Together they lost about 24.0 ms, which is 52% of all host time"));
  EXPECT_EQ(findings_in(calls(6e-4, 4)), "");
  Profile in_a_long_run = calls(6e-4, 1);
  in_a_long_run.executors[0].regions.push_back(sample_region("rest", 500));
  EXPECT_EQ(findings_in(in_a_long_run), "");
}

TEST(FindingTests, BoundByArithmetic) {
  EXPECT_TRUE(contains(findings_in(dense_product(45)), "Bound by arithmetic: 83% of"));
  EXPECT_TRUE(contains(findings_in(dense_product(45)), "reaches 45.0 GFLOP/s, 90% of it"));
  EXPECT_EQ(findings_in(dense_product(10)), "");
  EXPECT_EQ(findings_in(dense_product(200)), "");
  Profile unknown = dense_product(45);
  unknown.executors[0].regions[0].precision.clear();
  EXPECT_EQ(findings_in(unknown), "");
}

TEST(FindingTests, ManyTinyBlasCalls) {
  const auto calls = [](const char* name, std::uint64_t count, double rest_ms) {
    return findings_in(
        sample_profile({sample_region(name, 20, count), sample_region("rest", rest_ms)}));
  };
  EXPECT_TRUE(contains(calls("dgemm NN 4x4x4", 100'000, 5),
                       "Many tiny BLAS calls: 100000 of them take 80% of the host time"));
  EXPECT_EQ(calls("dgemm NN 90x90x90", 1000, 5), "");
  EXPECT_EQ(calls("dgemm NN 4x4x4", 100'000, 500), "");
  EXPECT_EQ(calls("stencil", 100'000, 5), "");
}

TEST(FindingTests, AShareOfAnEstimatedBaseIsMarked) {
  for (const char* lane : {"", "gpu"}) {
    const auto beside_an_estimate = [&](Region exact) {
      Region rest = on_device(sample_region("rest", 20, 10), 1);
      rest.device.value().estimated = true;
      rest.device->error_ms = 1;
      exact.lane = rest.lane = lane;
      return findings_in(sample_profile({on_device(exact, 1), rest}));
    };
    EXPECT_TRUE(contains(beside_an_estimate(sample_region("copy to device", 80, 10)), "take ~80%"));
    EXPECT_TRUE(
        contains(beside_an_estimate(sample_region("dgemm NN 4x4x4", 80, 100'000)), "take ~80%"));
  }
}

TEST(FindingTests, TransfersDominate) {
  const auto with_copies = [](double copy_ms, const char* lane) {
    Region copy = on_device(sample_region("copy to device", copy_ms, 10), 1);
    copy.bytes = 8e8;
    Region kernel = on_device(sample_region("kernel", 20, 10), 1);
    copy.lane = kernel.lane = lane;
    Profile profile = sample_profile({copy, kernel});
    profile.executors[0].hardware.link_gbs = 20;
    return profile;
  };
  for (const char* lane : {"", "gpu"}) {
    const std::string found = findings_in(with_copies(80, lane));
    EXPECT_TRUE(contains(found, "Transfers dominate: copies between host and device take 80%"));
    EXPECT_TRUE(contains(found, "10 calls of 80.0 MB, at 50% of the link's bandwidth"));
    EXPECT_EQ(findings_in(with_copies(10, lane)), "");
  }
  Profile hidden = with_copies(15, "");
  hidden.executors[0].regions[0].lane = "copies";
  EXPECT_EQ(findings_in(hidden), "");
  EXPECT_EQ(findings_in(sample_profile({sample_region("copy to device", 80, 10)})), "");
}

TEST(FindingTests, MuchTimeIsOutsideAllRegions) {
  const Profile brief = sample_profile({sample_region("solve", 200)});
  EXPECT_TRUE(contains(findings_in(with_wall_time(brief, 1000)),
                       "Much time is outside all regions: 80% of the run, 800 ms of 1.00 s"));
  EXPECT_TRUE(contains(findings_in(with_wall_time(brief, 100'000)), "nearly all of the run"));
  EXPECT_EQ(findings_in(with_wall_time(brief, 250)), "");
  EXPECT_EQ(findings_in(brief), "");
  Profile on_workers = with_wall_time(sample_profile({sample_region("task", 900)}), 1000);
  on_workers.executors[0].regions[0].worker_ms = 900;
  EXPECT_EQ(findings_in(on_workers), "");
  EXPECT_EQ(findings_in(
                with_wall_time(sample_profile({on_device(sample_region("kernel", 900), 1)}), 1000)),
            "");
}

TEST(FindingTests, ARankIsSlowOnTheHost) {
  const auto job = [](double slow_ms) {
    Profile all;
    for (int rank = 0; rank < 4; ++rank) {
      all.append(sample_profile(
          {on_device(sample_region("pack", 100, 10), rank == 2 ? slow_ms : 10)}, rank));
    }
    return all;
  };
  EXPECT_EQ(findings_in(job(90)),
            "Slow on the host: rank 2 spends 90.0 ms in \"pack\" against a mean of 30.0 ms.\n");
  EXPECT_EQ(findings_in(job(15)), "");
}

TEST(FindingTests, RanksWaitForOneThatIsSlowOutsideAllRegions) {
  const auto job = [](double least_wait_ms) {
    Profile all;
    for (int rank = 0; rank < 4; ++rank) {
      Region reduce = sample_region("MPI_Allreduce", rank == 1 ? least_wait_ms : 100, 10);
      reduce.wait_ms = reduce.host.total_ms;
      all.append(sample_profile({reduce}, rank));
    }
    return all;
  };
  EXPECT_EQ(findings_in(job(4)).find("Ranks wait for rank 1: it spends 4.00 ms"), 0U);
  EXPECT_EQ(findings_in(job(90)), "");
}

TEST(FindingTests, OneBusyRankOfFourIsUnbalanced) {
  Profile all = sample_profile({sample_region("work", 100)});
  for (int rank = 1; rank < 4; ++rank) all.append(sample_profile({}, rank));
  EXPECT_TRUE(contains(report_of(all), "work 1/4 0 25.0 ms 100 ms 0 300%"));
  EXPECT_TRUE(
      contains(findings_in(all), "\"work\" takes 100 ms on rank 0 against a mean of 25.0 ms"));
}

TEST(NameTests, AFindingKeepsTheEndOfALongPath) {
  Region region = sample_region("culprit", 100, 10);
  region.host = {100, 100, 91, 1, 1, 91, 91, false, 0, {{1, 9}, {91, 1}}};
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    region = sample_region(std::string(200, letter), 100, 1, {region});
  }
  EXPECT_TRUE(contains(findings_in(sample_profile({region})), " > culprit\" took 91.0 ms"));
}

TEST(NameTests, ShortNamesStayDifferentAndTheFullOnesAreListed) {
  const std::string start = "gko::solver::Cg<gko::matrix::Csr<";
  const std::vector<std::string> names{start + "double, int>>::apply",
                                       start + "float, int>>::apply",
                                       std::string(99, 'x') + "1" + std::string(99, 'y'),
                                       std::string(99, 'x') + "2" + std::string(99, 'y'),
                                       " a",
                                       "a"};
  const detail::ShortNames brief({names.begin(), names.end()});
  EXPECT_EQ(brief.of(names[1]), "gko::solver::Cg<...>::apply [float]");
  std::set<std::string> different;
  for (const std::string& name : names) {
    EXPECT_LT(brief.of(name).size(), 90U);
    different.insert(brief.of(name));
  }
  EXPECT_EQ(different.size(), names.size());
  EXPECT_TRUE(contains(report_of(sample_profile({sample_region(names[0], 1)})),
                       "gko::solver::Cg<...>::apply = " + names[0]));
}

TEST(NameTests, LeadingSpacesAreNoIndentation) {
  for (const char* name : {"  b", "\u00a0\u00a0b", "\u3000 b"}) {
    EXPECT_TRUE(contains(printed(sample_profile({sample_region("a", 1), sample_region(name, 1)})),
                         "\nb  "));
  }
}

TEST(NameTests, BidirectionalControlsAreSpelledOut) {
  EXPECT_EQ(detail::printable("\u202ex\u202c \u2066y\u2069 \u200f\u00e9\u20ac"),
            "\\u202ex\\u202c \\u2066y\\u2069 \\u200f\u00e9\u20ac");
}

TEST(NameTests, LargeNumbersKeepThreeDigits) {
  EXPECT_EQ(detail::format_number(1.49e6), "1.49e+06");
}

}  // namespace
}  // namespace laptime::test
