#include <laptime/profiling/diff.hpp>
#include <laptime/profiling/error.hpp>
#include <limits>
#include <nlohmann/json.hpp>

#include "formats/formats.hpp"
#include "model/merge.hpp"
#include "model/timeline_merge.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

/// 100 calls that take `ms` in all on the device, and 1 ms on the host.
Region on_lane(const char* lane, const char* name, double ms, std::vector<Region> children = {}) {
  Region region = sample_region(name, 1, 100);
  region.lane = lane;
  region.device = sample_region("", ms, 100).host;
  for (const Region& child : children) {
    if (child.lane == lane) region.device->self_ms -= child.device->total_ms;
    region.bytes += child.bytes;
    for (const auto& [counter, amount] : child.counters) region.counters[counter] += amount;
  }
  region.children = std::move(children);
  return region;
}

Region working(Region region, double bytes, double cells) {
  region.bytes += bytes;
  region.counters["cells"] += cells;
  return region;
}

Profile overlapping_step(double pack_ms, double wait_ms, int rank = 0) {
  Profile profile = sample_profile({on_lane("", "step", 100 + wait_ms,
                                            {working(on_lane("halo", "pack", pack_ms), 8e9, 500),
                                             working(on_lane("", "interior", 100), 1e9, 2000),
                                             on_lane("", "wait for halo", wait_ms)})},
                                   rank);
  profile.executors[0].asynchronous = true;
  return profile;
}

Region& step_of(Profile& profile) { return profile.executors[0].regions[0]; }

std::string flat_table(const Profile& profile) { return squeezed(printed(profile)); }

std::string written_by(void (*write)(std::ostream&, const Profile&), const Profile& profile) {
  std::ostringstream out;
  write(out, profile);
  return out.str();
}

Profile with_executor_members(const std::string& members) {
  return Profile::from_json(
      R"({"format":"laptime-profile","version":1,"executors":[{"label":"x",)" + members + "}]}");
}

TEST(LaneReportTests, ALaneHasItsOwnBaseAndStaysOutOfItsParentsRate) {
  const std::string text = flat_table(overlapping_step(80, 25));
  EXPECT_TRUE(contains(text, "step 100 125 ms 0 100.0% 1.00 ms 8.00 "));
  EXPECT_TRUE(contains(text, "pack @halo 100 80.0 ms 80.0 ms 100.0% 1.00 ms 100 "));
  EXPECT_TRUE(
      contains(text, "Lane halo: 80.0 ms of device time, 55.0 ms (69%) hidden, 25.0 ms waited"));
  EXPECT_TRUE(contains(text, "step cells 2500 25 16.0 k/s 62.5 us"));
  EXPECT_TRUE(contains(written_by(detail::write_csv, overlapping_step(80, 25)),
                       ",\"halo\",80,55,25,false,500,6250,0.16\r\n"));
}

TEST(LaneReportTests, ARegionCountsTowardsItsNearestAncestorOnTheSameLane) {
  const Profile loaded = with_executor_members(R"("regions":[
    {"name":"a","calls":1,"bytes":9e6,"host":{"total_ms":1},"device":{"total_ms":10},"children":[
      {"name":"b","lane":"l","calls":1,"bytes":9e6,"host":{"total_ms":1},"device":{"total_ms":7},
       "children":[{"name":"c","calls":1,"bytes":2e6,"host":{"total_ms":1},
                    "device":{"total_ms":4}}]}]}])");
  EXPECT_TRUE(contains(flat_table(loaded),
                       "a 1 10.0 ms 6.00 ms 100.0% 1.00 ms 0.200 b @l 1 7.00 ms 7.00 ms 100.0% "
                       "1.00 ms 1.00 c 1 4.00 ms 4.00 ms 40.0% 1.00 ms 0.500"));
}

TEST(LaneReportTests, NothingIsCalledHiddenWithoutEvidence) {
  Profile profile = overlapping_step(200, 150);
  const auto expect_no_claim = [&](const char* reason) {
    EXPECT_TRUE(contains(flat_table(profile), reason));
    EXPECT_FALSE(contains(flat_table(profile), "%) hidden"));
    EXPECT_FALSE(contains(flat_table(profile), "Overlap has failed"));
  };
  std::optional<Times>& wait = step_of(profile).children[2].device;
  wait->estimated = true;
  wait->error_ms = 1;
  EXPECT_TRUE(contains(flat_table(profile), "~50.0 ms (~25%) hidden, ~150 ms waited for"));
  wait->error_ms = std::numeric_limits<double>::infinity();
  expect_no_claim("An estimate has no error bound");
  wait.reset();
  expect_no_claim("A wait for it was not timed");
  step_of(profile).children.pop_back();
  expect_no_claim("No wait for it was recorded");
}

TEST(LaneReportTests, OverlapHasFailedOnlyIfMostIsWaitedForAndThatMatters) {
  EXPECT_TRUE(contains(flat_table(overlapping_step(125, 100)),
                       "Overlap has failed: 80% of the 125 ms on the lane \"halo\" is not hidden, "
                       "and waiting for it takes 100 ms, 50% of device time."));
  EXPECT_FALSE(contains(flat_table(overlapping_step(125, 25)), "Overlap has failed"));
  EXPECT_FALSE(contains(flat_table(overlapping_step(2, 2)), "Overlap has failed"));

  Profile estimated = overlapping_step(125, 100);
  step_of(estimated).device.value().estimated = true;
  EXPECT_TRUE(contains(flat_table(estimated), "takes 100 ms, ~50% of device time."));
}

TEST(LaneReportTests, AWaitThatCostsOnlyItsCallIsNoFailedOverlap) {
  const auto has_failed = [](double wait_ms, double resolution_ms) {
    Profile profile = sample_profile({on_lane("halo", "pack", 1.5), on_lane("", "interior", 1.5),
                                      on_lane("", "wait for halo", wait_ms)});
    profile.executors[0].hardware.resolution_ms = resolution_ms;
    return flat_table(profile).find("Overlap has failed") != std::string::npos;
  };
  EXPECT_FALSE(has_failed(1.5, 0));
  EXPECT_TRUE(has_failed(3, 0));
  EXPECT_FALSE(has_failed(3, 0.005));
}

TEST(LaneReportTests, LanesAloneNameNoEmptyBaseForShares) {
  Profile profile = sample_profile({on_lane("halo", "pack", 80)});
  profile.executors[0].asynchronous = true;
  EXPECT_TRUE(contains(flat_table(profile), "pack @halo 100 80.0 ms 80.0 ms 100.0%"));
  EXPECT_FALSE(contains(flat_table(profile), "Share: of"));
  EXPECT_TRUE(contains(flat_table(overlapping_step(80, 25)), "Share: of the 125 ms"));
}

TEST(LaneReportTests, SpansOfALaneThatDoNotNestTakeAFurtherTrack) {
  Profile profile = sample_profile({});
  // After the first: one inside it, one across its end, one that began before both, a later one.
  profile.executors[0].timeline = {{"a"},
                                   {{0, 0, 0, 10, 2000, 5000, 1},
                                    {0, 0, 20, 30, 3000, 4000, 1},
                                    {0, 0, 40, 50, 4000, 7000, 1},
                                    {0, 0, 60, 70, 1000, 4500, 1},
                                    {0, 0, 80, 90, 8000, 9000, 1}},
                                   {},
                                   {},
                                   0,
                                   false,
                                   {"x"}};
  const auto trace = nlohmann::json::parse(written_by(detail::write_trace, profile));
  std::vector<int> tracks;
  for (const auto& event : trace.at("traceEvents")) {
    if (event.at("ph") == "f") tracks.push_back(event.at("tid").get<int>());
  }
  EXPECT_EQ(tracks, (std::vector{2, 2, 3, 4, 2}));
}

TEST(LaneReportTests, ShortWaitsAreNotTakenForLaunches) {
  EXPECT_TRUE(contains(flat_table(sample_profile({on_lane("", "axpy", 1.2)})), "by launches"));
  EXPECT_FALSE(contains(flat_table(sample_profile({on_lane("", "wait for halo", 1.2)})), "Bound"));
}

TEST(LaneReportTests, OneRanksLongWaitTakesNothingFromWhatAnotherHid) {
  Profile all = overlapping_step(10, 50);
  all.append(overlapping_step(10, 0, 1));
  EXPECT_TRUE(contains(flat_table(all), "20.0 ms of device time, 10.0 ms (50%) hidden, 50.0 ms"));
}

TEST(LaneReportTests, AHostProfilerKeepsItsOwnClockBesideALane) {
  Region step = sample_region("step", 50, 1, {working(on_lane("gpu", "kernel", 20), 4e9, 1)});
  step.bytes = 5e9;
  const std::string text = flat_table(sample_profile({step}));
  EXPECT_TRUE(contains(text, "step 1 50.0 ms =20.0 ms 49.0 ms 100.0% 20.0 "));
  EXPECT_TRUE(contains(text, "kernel @gpu 100 1.00 ms 20.0 ms 20.0 ms 100.0% 200 "));
}

TEST(LaneReportTests, AParentWithoutASpanShowsTheSumOnItsLane) {
  Profile profile = overlapping_step(80, 25);
  step_of(profile).device.reset();
  EXPECT_TRUE(contains(flat_table(profile), "step 100 =125 ms - - "));
  EXPECT_TRUE(contains(flat_table(profile), "=: the region has no device span of its own"));
  EXPECT_TRUE(contains(written_by(detail::write_csv, profile), ",125,false,2500,,\r\n"));
}

TEST(LaneReportTests, AMergeScalesALaneBeyondItsParentAndLeavesTheParentsSelfTime) {
  Profile untimed = overlapping_step(300, 0);
  step_of(untimed).children[0].device.reset();
  step_of(untimed).children.push_back(on_lane("", "pack", 0));
  detail::Merger merger;
  merger.add(overlapping_step(300, 0).executors[0]);
  merger.add(untimed.executors[0]);
  const Region step = merger.merged().regions.at(0);
  EXPECT_EQ(step.children.size(), 4U);
  EXPECT_EQ(step.children[0].lane, "halo");
  EXPECT_EQ(step.children[0].device->total_ms, 600);
  EXPECT_EQ(step.device->self_ms, 0);
  EXPECT_EQ(step.counters.at("cells"), 5000);
}

TEST(LaneReportTests, TimelinesJoinLanesByNameAndGiveEachATrack) {
  Timeline first{{"a"}, {{0, 0, 10, 20, 30, 40, 1}}, {}, {}, 0, false, {"x"}};
  Timeline second{{"a"}, {{0, 0, 50, 60, 70, 80, 1}}, {}, {}, 0, false, {"y\"", "x"}};
  detail::TimelineMerger merger;
  merger.add(first, 10);
  merger.add(second, 10);
  Profile profile = sample_profile({});
  profile.executors[0].timeline = std::move(merger).merged();
  const Profile loaded = Profile::from_json(profile.to_json());
  EXPECT_EQ(loaded.executors[0].timeline.spans.at(1).lane, 2U);
  EXPECT_TRUE(contains(written_by(detail::write_trace, loaded), R"({"name":"lane y\""})"));
}

TEST(LaneReportTests, InATraceAChildEndsBeforeItsParent) {
  Profile profile = sample_profile({});
  profile.executors[0].timeline.names = {"a"};
  profile.executors[0].timeline.spans = {{0, 0, 0, 3000}, {0, 0, 1000, 3000}, {0, 0, 2000, 3000}};
  const std::string trace = written_by(detail::write_trace, profile);
  for (const char* slice :
       {R"("ts":0,"dur":3})", R"("ts":1,"dur":1.99609375})", R"("ts":2,"dur":0.9921875})"}) {
    EXPECT_TRUE(contains(trace, slice));
  }
}

TEST(LaneReportTests, TheDiffTellsLanesApartAndComparesCounts) {
  Profile after = overlapping_step(160, 25);
  step_of(after).children[0].counters["cells"] = 2000;
  step_of(after).children.push_back(on_lane("", "pack", 5));
  const std::string text = squeezed(printed(compare({overlapping_step(80, 25)}, {after})));
  EXPECT_TRUE(contains(text, "step > pack @halo slower 80.0 ms 160 ms"));
  EXPECT_TRUE(contains(text, "step > pack appeared"));
  EXPECT_TRUE(contains(text, "step > pack @halo cells 500 2000 +300.0% 160 us 80.0 us -50.0%"));
}

TEST(LaneReportTests, DamagedLanesAndCountersAreRefused) {
  const auto fails = [](const std::string& members, const char* cause) {
    return throws<InputError>([&] { with_executor_members(members); }, cause);
  };
  EXPECT_TRUE(fails(R"("regions":[{"name":"a","calls":1,"lane":3}])", "\"lane\" must be"));
  EXPECT_TRUE(fails(R"("regions":[{"name":"a","calls":1,"counters":{"n":"1"}}])", "\"counters\""));
  EXPECT_TRUE(
      fails(R"("regions":[],"timeline":{"names":["a"],"lanes":["x"],"spans":[[0,0,1,2,3,4,2]]})",
            "\"lanes\" must be"));
}

TEST(CounterReportTests, AnInheritedCountIsListedOnceAndAnOpenRegionHasNoRate) {
  Region inner = sample_region("inner", 10);
  inner.counters["a\n\"b"] = 4;
  Profile profile = sample_profile({sample_region("outer", 20, 1, {inner})});
  step_of(profile).counters = inner.counters;
  profile = Profile::from_json(profile.to_json());
  EXPECT_TRUE(contains(flat_table(profile), "Each outer > inner a\\n\"b 4 400 /s 2.50 ms "));
  EXPECT_TRUE(contains(written_by(detail::write_trace, profile), R"("totals":{"a\n\"b":4})"));
  step_of(profile).children[0].open_calls = 1;
  EXPECT_FALSE(contains(flat_table(profile), "400 /s"));
}

TEST(CounterReportTests, AMergeKeepsABoundedNumberAndSaysSo) {
  detail::Merger merger;
  for (int executor = 0; executor < 300; ++executor) {
    Profile profile = sample_profile({sample_region("a", 1)});
    step_of(profile).counters = {{"all", 1}, {std::to_string(executor), 1}};
    merger.add(profile.executors[0]);
  }
  const ExecutorProfile sum = merger.merged();
  EXPECT_EQ(sum.regions[0].counters.size(), 256U);
  EXPECT_EQ(sum.regions[0].counters.at("all"), 300);
  EXPECT_TRUE(contains(sum.warnings.at(0), "limit of 256 names"));
}

TEST(SpanReportTests, WorkGivesRatesUnlessASpanIsOpen) {
  Profile profile = sample_profile({});
  Region& span = profile.executors[0].spans.emplace_back(sample_region("save", 50));
  span.bytes = 1e8;
  span.flops = 2e8;
  EXPECT_TRUE(contains(flat_table(profile), "Host GB/s GFLOP/s save 1 50.0 ms 2.00 4.00"));
  EXPECT_TRUE(contains(written_by(detail::write_csv, profile), ",100000000,200000000,,50,"));
  EXPECT_TRUE(contains(written_by(detail::write_csv, profile), ",2,4,"));
  span.open_calls = 1;
  EXPECT_FALSE(contains(flat_table(profile), "GB/s"));
  EXPECT_FALSE(contains(written_by(detail::write_csv, profile), ",2,4,"));
}

TEST(SpanReportTests, SpansAloneAreMergedShownAndCompared) {
  Profile one = sample_profile({});
  one.executors[0].spans = {sample_region("save", 50)};
  Profile both = one;
  both.append(one);
  both.executors[1].rank = 1;
  both.executors[1].spans[0].open_calls = 1;
  both.executors[1].spans[0].open_ms = 5;
  both = Profile::from_json(both.to_json());
  EXPECT_TRUE(contains(flat_table(both), "Open regions: rank 1: save (span), open for 5.00 ms"));
  EXPECT_TRUE(contains(flat_table(both), "save [open] 2 100 ms"));
  EXPECT_TRUE(contains(written_by(detail::write_trace, one), R"("name":"save","calls":1)"));
  const std::string csv = written_by(detail::write_csv, one);
  const auto first_line_end = csv.begin() + static_cast<std::ptrdiff_t>(csv.find('\n'));
  EXPECT_EQ(std::count(csv.begin(), first_line_end, ','),
            std::count(first_line_end, csv.end(), ','));
  EXPECT_TRUE(contains(csv, R"x("save (span)","save",,1,1,,0,,0,0,,50,)x"));
  const Diff diff = compare({one}, {both});
  ASSERT_EQ(diff.regions.size(), 1U);
  EXPECT_EQ(diff.regions[0].path, "save (span)");
  EXPECT_EQ(diff.regions[0].after_ms, 100);
}

}  // namespace
}  // namespace laptime::test
