// What reports make of regions' kernels.

#include <algorithm>
#include <laptime/profiling/diff.hpp>
#include <laptime/profiling/error.hpp>
#include <laptime/profiling/options.hpp>

#include "model/intervals.hpp"
#include "model/kernels.hpp"
#include "model/merge.hpp"
#include "model/sections.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

/// A region "step" whose span is its kernels' time and `idle_ms`.
Profile launching(const std::vector<KernelTimes>& kernels, double idle_ms, int rank = 0) {
  double busy_ms = 0;
  for (const KernelTimes& kernel : kernels) busy_ms += kernel.total_ms;
  Region step = sample_region("step", busy_ms + idle_ms, 1000);
  step.device = step.host;
  step.kernels = kernels;
  step.busy_ms = busy_ms;
  if (!kernels.empty()) step.idle_ms = idle_ms;
  Profile profile = sample_profile({step}, rank);
  profile.executors[0].label = profile.executors[0].kind = "cuda";
  return profile;
}

Region step_of_sum(const std::vector<Profile>& ranks) {
  detail::Merger merger;
  for (const Profile& rank : ranks) merger.add(rank.executors[0]);
  return merger.merged().regions.at(0);
}

const KernelTimes one_and_three{"axpy", 2, 4, 1, 3, 1.4142135623730951};

TEST(KernelReportTests, TheTableShowsKernelsUnderShortNamesAndBusyAgainstIdle) {
  std::string name = "void run<";
  for (int count = 0; count < 20; ++count) name += "Parameter, ";
  name += "int>(double*)";
  const std::string text =
      squeezed(printed(launching({one_and_three, {name, 1, 1, 1, 1, 0}, {"\x1b[2J", 3, 0}}, 15)));
  EXPECT_TRUE(contains(text, "Busy Idle Idle share step 5.00 ms 15.0 ms 75.0%"));
  EXPECT_TRUE(contains(text, "step axpy 2 4.00 ms 2.00 ms 1.41 ms 1.00 ms 3.00 ms"));
  EXPECT_TRUE(contains(text, "void run<...>(double*) 1 1.00 ms"));
  EXPECT_TRUE(contains(text, "void run<...>(double*) = " + name));
  EXPECT_FALSE(contains(text, "\x1b"));
}

TEST(KernelReportTests, RanksAreSummedWithTheSpreadOfAllTheirLaunches) {
  const Profile first = launching({one_and_three}, 1);
  const Profile second = launching({{"dot", 1, 20, 20, 20, 0}, {"axpy", 1, 8, 8, 8, 0}}, 2, 1);
  const Region sum = step_of_sum({first, second});
  EXPECT_EQ(sum.kernels.at(0).name, "dot");
  const KernelTimes& axpy = sum.kernels.at(1);
  EXPECT_EQ(std::tuple(axpy.calls, axpy.total_ms, axpy.min_ms, axpy.max_ms),
            std::tuple(3U, 12.0, 1.0, 8.0));
  EXPECT_NEAR(axpy.deviation_ms * axpy.deviation_ms, 13, 1e-12);
  EXPECT_EQ(std::tuple(sum.busy_ms, sum.idle_ms), std::tuple(32.0, std::optional(3.0)));

  const Profile without = launching({}, 50, 2);
  EXPECT_FALSE(step_of_sum({first, without, second}).idle_ms);
  EXPECT_FALSE(step_of_sum({without, first}).idle_ms);
  EXPECT_EQ(step_of_sum({first, launching({{"axpy", 5, 50}}, 1)}).kernels.at(0).max_ms, 0);
}

TEST(KernelReportTests, NamesPastTheLimitAreSummedAsOne) {
  std::vector<KernelTimes> many;
  for (int index = 0; index < 300; ++index) many.push_back({std::to_string(index), 1, 1, 1, 1, 0});
  const Region sum = step_of_sum({launching(many, 0)});
  EXPECT_EQ(sum.kernels.size(), limits::kernels_per_region + 1);
  EXPECT_EQ(sum.kernels[0].name, "[other kernels]");
  EXPECT_EQ(sum.kernels[0].calls, 300 - limits::kernels_per_region);
}

/// A run that launches 300 kernels, which is past the limit on names. One takes 100 ms, the rest 1.
Profile launching_too_many(bool backwards, int rank = 0) {
  std::vector<KernelTimes> kernels;
  for (int launch = 0; launch < 300; ++launch) {
    const int index = backwards ? 299 - launch : launch;
    detail::add_launches(detail::kernel_named(kernels, std::to_string(index)),
                         detail::one_launch(index == 299 ? 100 : 1));
  }
  return launching(kernels, 0, rank);
}

TEST(KernelReportTests, TheOrderOfNamesPastTheLimitIsNoRegression) {
  const std::vector<Profile> forwards(3, launching_too_many(false));
  const Diff diff = compare(forwards, std::vector(3, launching_too_many(true)));
  EXPECT_TRUE(diff.regressions(5).empty());
  EXPECT_FALSE(contains(printed(diff), "went"));
  EXPECT_FALSE(contains(printed(diff), "other kernels"));
  EXPECT_EQ(compare(forwards, forwards).verdict, DiffVerdict::passed);
}

TEST(KernelReportTests, ASumOfRanksThatKeptDifferentNamesIsMarked) {
  const Profile first = launching_too_many(false);
  EXPECT_FALSE(step_of_sum({first, launching_too_many(false, 1)}).kernels_incomplete);
  EXPECT_TRUE(step_of_sum({first, launching_too_many(true, 1)}).kernels_incomplete);
  Profile job = first;
  job.append(launching_too_many(true, 1));
  EXPECT_TRUE(contains(squeezed(printed(job)), "that a rank counted among [other kernels]"));
  EXPECT_FALSE(contains(squeezed(printed(job)), "device time may be wrong"));
}

TEST(KernelReportTests, ASumKeepsEveryNameThatItsOnlyRankKept) {
  Profile rank = launching_too_many(false);
  detail::sort_longest_first(rank.executors[0].regions[0].kernels);
  const Region sum = step_of_sum({rank});
  EXPECT_EQ(sum.kernels.size(), limits::kernels_per_region + 1);
  EXPECT_EQ(sum.kernels[0].calls, 300 - limits::kernels_per_region);
}

TEST(KernelReportTests, KernelsOutsideRegionsAreUnknownForARankThatLacksRecords) {
  const Region step = timed_by_kernels(sample_region("step", 1), 10);
  const Region outside = timed_by_kernels(sample_region("(kernels outside regions)", 0), 40);
  const auto beside_a_whole_rank = [&](const std::vector<Region>& regions) {
    Profile job = sample_profile({step, outside});
    job.append(sample_profile(regions, 1));
    return job;
  };
  const Profile whole =
      beside_a_whole_rank({timed_by_kernels(step, 20), timed_by_kernels(outside, 80)});
  Region incomplete = step;
  incomplete.kernels_incomplete = true;
  for (const std::vector<Region>& regions :
       {std::vector<Region>{}, {sample_region("step", 1)}, {incomplete}}) {
    const Profile job = beside_a_whole_rank(regions);
    const detail::Row row = detail::make_sections(job)[0].rows.at(1);
    EXPECT_TRUE(row.region.kernels_incomplete && row.region.device.value().estimated);
    EXPECT_EQ(row.spread.min_ms, 40);
    for (const RegionChange& change :
         compare(std::vector(3, job), std::vector(3, whole)).regressions(5)) {
      EXPECT_FALSE(contains(change.path, "outside regions"));
    }
  }
  const detail::Row row = detail::make_sections(beside_a_whole_rank({step}))[0].rows.at(1);
  EXPECT_FALSE(row.region.device.value().estimated);
  EXPECT_EQ(row.spread.min_ms, 0);

  std::vector<Profile> some_lacking(7, sample_profile({incomplete}));
  some_lacking.resize(10, sample_profile({step, outside}));
  const Diff diff = compare(some_lacking, std::vector(10, some_lacking.back()));
  for (const RegionChange& change : diff.regressions(5)) {
    EXPECT_FALSE(contains(change.path, "outside regions"));
  }
}

TEST(KernelReportTests, ARankThatRecordedButLaunchedNothingHidesNoRegression) {
  const auto job = [](double ms) {
    Profile profile =
        sample_profile({timed_by_kernels(sample_region("step", 1), 10),
                        timed_by_kernels(sample_region("(kernels outside regions)", 0), ms)});
    profile.append(sample_profile({sample_region("step", 1)}, 1));
    profile.executors[1].kernels_complete = true;
    return Profile::from_json(profile.to_json());
  };
  EXPECT_FALSE(contains(printed(job(40)), "~"));
  EXPECT_EQ(compare(std::vector(3, job(40)), std::vector(3, job(80))).verdict,
            DiffVerdict::regressed);
}

TEST(KernelReportTests, ASumWithARankThatRecordedNoKernelsIsMarkedAndNoRegression) {
  const Profile first = launching({{"axpy", 3, 9}}, 11);
  const Profile unrecorded = launching({}, 20, 1);
  EXPECT_TRUE(step_of_sum({first, unrecorded}).kernels_incomplete);
  EXPECT_TRUE(step_of_sum({unrecorded, first}).kernels_incomplete);
  EXPECT_FALSE(step_of_sum({unrecorded, unrecorded}).kernels_incomplete);

  Profile half = first;
  half.append(unrecorded);
  Profile whole = first;
  whole.append(launching({{"axpy", 3, 9}}, 11, 1));
  EXPECT_TRUE(contains(squeezed(printed(half)), "axpy 3 ~9.00 ms?"));
  EXPECT_TRUE(contains(squeezed(printed(whole)), "axpy 6 18.0 ms"));
  EXPECT_TRUE(compare(std::vector(3, half), std::vector(3, whole)).regressions(5).empty());
}

TEST(KernelReportTests, RecursionInARegionTimedByKernelsBringsNoNoteOnIdleTime) {
  const Region inner = timed_by_kernels(sample_region("f", 1), 1);
  const Region outer = timed_by_kernels(sample_region("f", 1, 1, {inner}), 1);
  const std::string text = squeezed(printed(sample_profile({outer})));
  EXPECT_TRUE(contains(text, "f 2 2.00 ms 2.00 ms"));
  EXPECT_FALSE(contains(text, "Idle"));
}

TEST(KernelReportTests, TheCsvHasARowForEachKernel) {
  const Scratch folder;
  launching({one_and_three}, 15).save(folder / "run.csv");
  std::istringstream csv(read_file(folder / "run.csv"));
  std::vector<std::vector<std::string>> rows;
  for (std::string line; std::getline(csv, line, '\r') && line != "\n";) {
    std::istringstream cells(line + ',');
    rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) rows.back().push_back(cell);
    ASSERT_EQ(rows.back().size(), rows[0].size()) << line;
  }
  const auto cells = [&](std::size_t row, std::initializer_list<const char*> columns) {
    std::string text;
    for (const char* column : columns) {
      const auto place = std::find(rows[0].begin(), rows[0].end(), column) - rows[0].begin();
      text += rows.at(row).at(static_cast<std::size_t>(place)) + ';';
    }
    return text;
  };
  EXPECT_EQ(cells(1, {"busy_ms", "idle_ms", "kernel_deviation_ms"}), "4;15;;");
  EXPECT_EQ(cells(2, {"path", "depth", "calls", "device_total_ms", "device_self_ms",
                      "device_min_ms", "device_max_ms", "busy_ms", "kernel_deviation_ms"}),
            "\"step > axpy (kernel)\";;2;4;;1;3;;1.41421356;");
}

TEST(KernelReportTests, ADamagedKernelIsRefused) {
  std::string json = launching({one_and_three}, 1).to_json();
  json.replace(json.find(R"("axpy","calls":2)"), 16, R"("axpy","calls":0)");
  EXPECT_TRUE(throws<InputError>([&] { Profile::from_json(json); }, "at least 1 for a kernel"));
}

TEST(KernelReportTests, IdleTimeDecidesWhetherLaunchesAreTheBound) {
  const auto is_bound = [](const Profile& profile) {
    return bool{contains(printed(profile), "Bound by launches")};
  };
  EXPECT_TRUE(contains(squeezed(printed(launching({{"axpy", 1000, 2}}, 8))),
                       "idle for 80% of the time, between 1000 kernels and copies of 2.00 us"));
  // From its spans alone, the same region looks bound by launches.
  EXPECT_TRUE(is_bound(launching({}, 10)));
  EXPECT_FALSE(is_bound(launching({{"axpy", 1000, 9}}, 1)));
  EXPECT_FALSE(is_bound(launching({{"axpy", 1000, 2}}, 800)));
}

TEST(KernelReportTests, AStreamThatIsIdleWhileALaneWorksIsNotBoundByLaunches) {
  Region on_lane = launching({{"axpy", 1000, 20}}, 0).executors[0].regions[0];
  on_lane.lane = "side";
  Profile profile = launching({{"dot", 1, 0.01}}, 20);
  profile.executors[0].regions[0].children = {on_lane};
  EXPECT_FALSE(contains(printed(profile), "Bound by launches"));
}

TEST(KernelReportTests, ARankThatLaunchedNothingInARangeTookNoDeviceTimeThere) {
  const auto range = [](const char* name, double kernel_ms) {
    const Region region = sample_region(name, 1);
    return kernel_ms > 0 ? timed_by_kernels(region, kernel_ms) : region;
  };
  const auto beside_a_busy_rank = [&](const Profile& other) {
    Profile job = sample_profile({range("step", 250)});
    job.executors.push_back(other.executors[0]);
    return job;
  };
  Profile without_cuda = sample_profile({range("step", 0)}, 1);
  const Profile unknown = beside_a_busy_rank(without_cuda);
  without_cuda.executors[0].warnings = {
      "Kernels were not recorded: the process did not start CUDA."};
  for (const Profile& other :
       {sample_profile({range("step", 0), range("io", 4)}, 1), without_cuda}) {
    const Profile job = beside_a_busy_rank(other);
    const detail::Row row = detail::make_sections(job)[0].rows[0];
    EXPECT_EQ(row.region.device.value().total_ms, 250);
    EXPECT_FALSE(row.region.device->estimated);
    EXPECT_EQ(row.by_rank.at(1).ms, 0.0);
    EXPECT_FALSE(contains(printed(job), "not recorded"));
  }
  const Times times = detail::make_sections(unknown)[0].rows[0].region.device.value();
  EXPECT_EQ(times.total_ms, 250);
  EXPECT_TRUE(times.estimated);
}

TEST(KernelReportTests, ARegionTimedByKernelsHasRatesOnlyForWorkThatKernelsDid) {
  const auto gflops = [](const std::string& own_kernel, double own_flops, const Region& child) {
    Region range = sample_region("range", 1, 1, {child});
    range.flops = own_flops + child.flops;
    range.kernels = {{own_kernel, 1, 1}};
    range.busy_ms = range.device.emplace().total_ms = 1 + child.busy_ms;
    const Profile profile = sample_profile({range});
    const std::optional<detail::Rates> rates = detail::make_sections(profile)[0].rows[0].rates;
    return rates ? rates->gflops : 0;
  };
  Region on_host = sample_region("dgemm", 1);
  on_host.flops = 6e6;
  Region on_lane = on_host;
  on_lane.lane = "stream";
  on_lane.kernels = {{"gemm", 1, 3}};
  on_lane.busy_ms = on_lane.device.emplace().total_ms = 3;
  on_lane.idle_ms = 0;
  EXPECT_DOUBLE_EQ(gflops("axpy", 2e6, on_lane), 2);
  EXPECT_EQ(gflops("axpy", 2e6, on_host), 0);
  EXPECT_EQ(gflops("[copy device to host]", 2e6, on_lane), 0);
}

TEST(KernelReportTests, ADiffNamesTheKernelThatGotSlower) {
  const auto runs = [](const std::string& name, double ms) {
    std::vector<Profile> repeats;
    for (const double noise : {0.0, 0.01, 0.02}) {
      repeats.push_back(launching({{name, 10, ms + noise}, {"dot", 10, 5 + noise}}, 1));
    }
    return repeats;
  };
  std::string slower;
  for (const RegionChange& change : compare(runs("axpy", 50), runs("axpy", 70)).regressions(5)) {
    slower += change.path + ';';
  }
  EXPECT_TRUE(contains(slower, "step > axpy (kernel);"));
  EXPECT_FALSE(contains(slower, "dot"));
  EXPECT_EQ(compare(runs("axpy", 50), runs("renamed", 50)).verdict, DiffVerdict::passed);

  const Diff one_sided = compare(runs("axpy", 50), std::vector(3, launching({}, 56)));
  EXPECT_EQ(one_sided.regions.size(), 1U);
  EXPECT_EQ(one_sided.verdict, DiffVerdict::inconclusive);
  EXPECT_TRUE(contains(squeezed(printed(one_sided)), "with kernels before, without kernels after"));
}

TEST(KernelReportTests, KernelsThatLackRecordsAreMarkedInEveryReport) {
  Profile lacking = launching({{"axpy", 5, 25, 5, 5, 0}}, 76);
  Region& step = lacking.executors[0].regions[0];
  step.kernels_incomplete = true;
  step.idle_ms.reset();
  lacking = Profile::from_json(lacking.to_json());
  const Profile whole = launching({{"axpy", 20, 100, 5, 5, 0}}, 1, 1);

  const std::string text = squeezed(printed(lacking));
  EXPECT_TRUE(contains(text, "step ~25.0 ms? - -"));
  EXPECT_TRUE(contains(text, "axpy 5 ~25.0 ms? 5.00 ms"));
  EXPECT_TRUE(contains(text, "~ and ?: kernel records may be missing"));
  EXPECT_TRUE(step_of_sum({lacking, whole}).kernels_incomplete);

  const Scratch folder;
  for (const char* name : {"run.csv", "run.html"}) lacking.save(folder / name);
  EXPECT_TRUE(contains(read_file(folder / "run.csv"), ",25,,,5,,,5,true,inf,"));
  EXPECT_TRUE(contains(read_file(folder / "run.csv"), ",25,,,true\r\n"));
  EXPECT_TRUE(contains(read_file(folder / "run.html"), R"("cells":["5","~25.0 ms?")"));

  const Diff diff =
      compare(std::vector(3, lacking), std::vector(3, launching({{"axpy", 20, 100}}, 1)));
  EXPECT_TRUE(diff.regressions(5).empty());
  EXPECT_EQ(diff.verdict, DiffVerdict::inconclusive);
}

TEST(KernelReportTests, ADiffDoesNotTakeALostKernelForOneThatTookNoTime) {
  const Profile whole = launching({{"dot", 1, 1}, {"axpy", 20, 100}}, 1);
  Profile lacking = launching({{"dot", 1, 1}}, 101);
  lacking.executors[0].regions[0].kernels_incomplete = true;
  std::vector<Profile> some_lacking(7, lacking);
  some_lacking.resize(10, whole);
  EXPECT_EQ(compare(some_lacking, std::vector(10, whole)).verdict, DiffVerdict::passed);
  EXPECT_EQ(compare(std::vector(3, whole), std::vector(3, lacking)).verdict,
            DiffVerdict::inconclusive);
}

TEST(KernelReportTests, OverlapCountsOnceInAnyOrderAndApartIntervalsAlwaysInFull) {
  detail::IntervalUnion overlapping;
  for (const auto& [start, end] : {std::pair{50, 60}, {10, 20}, {30, 40}, {15, 55}, {0, 5}}) {
    overlapping.add(start, end);
  }
  EXPECT_EQ(overlapping.covered_ns(), 55);
  detail::IntervalUnion two_threads;
  for (const int offset : {0, 5}) {
    for (int start = offset; start < 100'000; start += 10) two_threads.add(start, start + 3);
  }
  EXPECT_EQ(two_threads.covered_ns(), 60'000);
}

}  // namespace
}  // namespace laptime::test
