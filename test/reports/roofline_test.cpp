#include <laptime/profiling/profiler.hpp>

#include "formats/formats.hpp"
#include "model/sections.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

/// One call of a millisecond at these rates. Its data is a megabyte for each GB/s.
Region at_rates(std::string name, double gbs, double gflops, std::string precision = "") {
  Region region = sample_region(std::move(name), 1);
  region.bytes = 1e6 * gbs;
  region.flops = 1e6 * gflops;
  region.precision = std::move(precision);
  return region;
}

Region holding(std::vector<Region> children) {
  const auto ms = static_cast<double>(children.size());
  Region parent = sample_region("step", ms, 1, std::move(children));
  for (const Region& child : parent.children) {
    parent.bytes += child.bytes;
    parent.flops += child.flops;
  }
  return parent;
}

Profile on_cpu(Region region, int rank = 0) {
  Profile profile = sample_profile({std::move(region)}, rank);
  profile.executors[0].hardware = {100, 1e5, 0, {200, 400, 4}, 0, 500};
  return profile;
}

Profile on_gpu(Region region) {
  region.device = region.host;
  for (Region& child : region.children) child.device = child.host;
  Profile profile = sample_profile({std::move(region)});
  profile.executors[0].kind = "cuda";
  profile.executors[0].hardware = {1000, 1e5, 0, {10'000, 20'000, 0}, 25, 4000};
  return profile;
}

/// The Peak cell of the first row.
std::string peak_cell(const Profile& profile) {
  return detail::describe_limit(detail::make_sections(profile).at(0).rows.at(0).rates.value());
}

std::string roofline_report(const Profile& profile) { return squeezed(printed(profile)); }

TEST(RooflineTests, ARegionGetsItsShareOfTheNearestLimit) {
  EXPECT_EQ(peak_cell(on_cpu(at_rates("dgemm", 5, 160, "fp64"))), "80% fp64");
  EXPECT_EQ(peak_cell(on_cpu(at_rates("sgemm", 5, 160, "fp32"))), "40% fp32");
  EXPECT_EQ(peak_cell(on_cpu(at_rates("daxpy", 70, 6, "fp64"))), "70% memory");
  EXPECT_EQ(peak_cell(on_cpu(at_rates("no bytes", 0, 50, "fp64"))), "25% fp64");
  EXPECT_EQ(peak_cell(on_cpu(at_rates("idle", 0.2, 0))), "<1% memory");
  EXPECT_TRUE(contains(roofline_report(on_cpu(at_rates("dgemm", 5, 160, "fp64"))),
                       "as measured for 4 threads: fp64 200 GFLOP/s."));
}

TEST(RooflineTests, ADenseRegionHasNoShareUnlessPrecisionAndThreadsAreKnown) {
  for (const char* precision : {"", "fp16"}) {
    const Profile profile = on_cpu(at_rates("gemm", 5, 160, precision));
    EXPECT_EQ(peak_cell(profile), "");
    EXPECT_TRUE(contains(roofline_report(profile), "the precision or its peak is not known"));
  }
  Profile profile = on_cpu(at_rates("dgemm", 5, 160, "fp64"));
  profile.executors[0].hardware.gflops.threads = 0;
  EXPECT_EQ(peak_cell(profile), "");
  EXPECT_EQ(peak_cell(on_cpu(at_rates("axpy", 30, 2.5))), "30% memory");
}

TEST(RooflineTests, ARegionThatBeatsAPeakHasNoShareAndTheReportSaysWhy) {
  const Profile tensor = on_gpu(at_rates("dgemm", 100, 19'000, "fp64"));
  EXPECT_EQ(peak_cell(tensor), ">fp64");
  EXPECT_TRUE(contains(roofline_report(tensor), "tensor or matrix cores did the work"));
  EXPECT_EQ(peak_cell(on_gpu(at_rates("dgemm", 100, 9000, "fp64"))), "90% fp64");
  EXPECT_TRUE(
      contains(roofline_report(on_cpu(at_rates("copy", 150, 0))), ">memory: beats the measured"));
  EXPECT_FALSE(contains(roofline_report(on_cpu(at_rates("copy", 105, 0))), "beats"));
}

TEST(RooflineTests, ADeviceThatBeatsAnArithmeticPeakGivesNoRegionAShareOfIt) {
  const auto beside = [](const char* precision) {
    Profile profile = on_gpu(at_rates("small", 100, 9000, "fp64"));
    profile.append(on_gpu(at_rates("large", 100, 50'000, precision)));
    return profile;
  };
  EXPECT_EQ(peak_cell(beside("fp64")), "");
  EXPECT_FALSE(contains(roofline_report(beside("fp64")), "Bound by arithmetic"));
  EXPECT_EQ(peak_cell(beside("fp32")), "90% fp64");
}

TEST(RooflineTests, ANamesShareIsThatOfItsPrintedRate) {
  Profile profile = on_cpu(at_rates("big", 60, 0));
  profile.executors[0].regions.push_back(sample_region("o", 0.1, 1, {sample_region("big", 0.1)}));
  EXPECT_TRUE(contains(roofline_report(profile), "It reaches 54.5 GB/s, 55% of the memory"));
  EXPECT_TRUE(contains(roofline_report(profile), "54.5 55% memory"));
}

TEST(RooflineTests, AParentsIdleTimeIsNotBoundByItsChildrensLimit) {
  for (const Region& child : {at_rates("a", 105, 0), at_rates("a", 1, 210, "fp64")}) {
    Region parent = holding({child});
    parent.host = sample_region("", 1.6, 1, {child}).host;
    const std::string text = roofline_report(on_cpu(parent));
    EXPECT_TRUE(contains(text, child.flops > 0 ? "arithmetic: 62% of" : "bandwidth: 62% of"))
        << text;
    EXPECT_TRUE(contains(text, "The largest, \"step > a\""));
  }
}

TEST(RooflineTests, AnEstimateIsMarkedInTheFindingAndThePeak) {
  Region region = at_rates("axpy", 90, 0);
  region.host.estimated = true;
  region.host.error_ms = 0.5;
  const std::string text = roofline_report(on_cpu(region));
  EXPECT_TRUE(contains(text, "bandwidth: ~100% of host time"));
  EXPECT_TRUE(contains(text, "moves ~90.0 GB/s, ~90% of it"));
  EXPECT_TRUE(contains(text, "~90.0 ~90% memory"));
}

TEST(RooflineTests, DataInTheCacheIsSetAgainstTheCache) {
  const auto with_cache = [](double gbs, double cache_bytes) {
    Profile profile = on_cpu(at_rates("axpy", gbs, 0));
    profile.executors[0].hardware.cache_bytes = cache_bytes;
    return peak_cell(profile);
  };
  EXPECT_EQ(with_cache(300, 4e8), "60% cache");
  EXPECT_EQ(with_cache(50, 4e8), "50% memory c");
  EXPECT_EQ(with_cache(50, 6e7), "50% memory c");
  EXPECT_EQ(with_cache(50, 4e7), "50% memory");
  EXPECT_EQ(with_cache(600, 1e9), ">cache");
}

TEST(RooflineTests, ACopyToOrFromTheDeviceIsSetAgainstTheLink) {
  for (const char* name : {"copy to device", "copy to host", "cuMemcpyHtoDAsync", "cudaMemcpy D2H",
                           "copyH2D", "upload x", "DownloadField"}) {
    EXPECT_EQ(peak_cell(on_gpu(at_rates(name, 20, 0))), "80% link") << name;
  }
  for (const char* name : {"copy", "SMOOTH2D", "MESH2D", "GRID2HEX", "setuploads"}) {
    EXPECT_EQ(peak_cell(on_gpu(at_rates(name, 20, 0))), "2% memory") << name;
  }
  EXPECT_EQ(peak_cell(on_cpu(at_rates("copy to device", 20, 0))), "20% memory");
  EXPECT_EQ(peak_cell(on_gpu(holding({at_rates("copy to device", 20, 0), at_rates("k", 20, 0)}))),
            "40% link");
  Profile unmeasured = on_gpu(at_rates("copy to device", 20, 0));
  unmeasured.executors[0].hardware.link_gbs = 0;
  EXPECT_EQ(peak_cell(unmeasured), "");
}

TEST(RooflineTests, ALaneOfAHostExecutorSharesOnlyTheLink) {
  const auto on_lane = [](Region region) {
    region.lane = "gpu";
    region.device = region.host;
    Profile profile = on_cpu(std::move(region));
    profile.executors[0].hardware.link_gbs = 25;
    return peak_cell(profile);
  };
  EXPECT_EQ(on_lane(at_rates("dgemm", 5, 160, "fp64")), "");
  EXPECT_EQ(on_lane(at_rates("copy to device", 5, 0)), "20% link");
}

TEST(RooflineTests, AParentTakesThePrecisionOnWhichItsChildrenAgree) {
  const Region doubles = at_rates("a", 1, 100, "fp64");
  EXPECT_EQ(peak_cell(on_cpu(holding({doubles, at_rates("b", 1, 60, "fp64")}))), "40% fp64");
  EXPECT_EQ(peak_cell(on_cpu(holding({doubles, at_rates("b", 1, 0)}))), "25% fp64");
  EXPECT_EQ(peak_cell(on_cpu(holding({doubles, at_rates("b", 1, 60, "fp32")}))), "");
  EXPECT_EQ(peak_cell(on_cpu(holding({doubles, at_rates("b", 1, 60)}))), "");
}

TEST(RooflineTests, RanksKeepAnArithmeticShareOnlyIfTheyAgree) {
  const auto beside = [](const auto& change) {
    Profile all = on_cpu(at_rates("dgemm", 1, 100, "fp64"));
    all.append(on_cpu(at_rates("dgemm", 1, 100, "fp64"), 1));
    change(all.executors[1]);
    return peak_cell(all);
  };
  EXPECT_EQ(beside([](ExecutorProfile&) {}), "50% fp64");
  EXPECT_EQ(beside([](ExecutorProfile& other) {
              other.regions.clear();
              other.hardware = {};
            }),
            "50% fp64");
  EXPECT_EQ(beside([](ExecutorProfile& other) { other.hardware.gflops.threads = 2; }), "");
  EXPECT_EQ(beside([](ExecutorProfile& other) { other.hardware.gflops = {}; }), "");
  EXPECT_EQ(beside([](ExecutorProfile& other) { other.regions[0].precision = "fp32"; }), "");
}

TEST(RooflineTests, AnUnsteadyProbeIsSaid) {
  Profile profile = on_cpu(at_rates("axpy", 70, 0));
  EXPECT_FALSE(contains(roofline_report(profile), "unsteady"));
  profile.executors[0].hardware.unsteady_low_gbs = 23;
  EXPECT_TRUE(contains(roofline_report(profile), "unsteady, from 23.0 to 100 GB/s"));
  EXPECT_TRUE(contains(roofline_report(profile), "memory bandwidth (the probe was unsteady)."));
  EXPECT_TRUE(contains(roofline_report(profile), "70% of it. The probe was unsteady"));
}

TEST(RooflineTests, JsonAndCsvCarryPeaksAndPrecision) {
  Profile profile = on_cpu(at_rates("dgemm", 5, 160, "fp64"));
  profile.executors[0].hardware.link_gbs = 25;
  profile.executors[0].hardware.unsteady_low_gbs = 11;
  const std::string json = profile.to_json();
  EXPECT_TRUE(contains(json, R"("gflops":{"fp64":200,"fp32":400,"threads":4},"link_gbs":25,)"
                             R"("cache_gbs":500,"unsteady_low_gbs":11})"));
  EXPECT_TRUE(contains(json, R"("precision":"fp64")"));
  EXPECT_EQ(Profile::from_json(json).to_json(), json);
  const char* damaged = R"({"format":"laptime-profile","version":1,"executors":)"
                        R"([{"label":"a","regions":[],"hardware":{"gflops":5}}]})";
  EXPECT_TRUE(throws<InputError>([&] { Profile::from_json(damaged); }, "must be an object"));

  std::ostringstream csv;
  detail::write_csv(csv, profile);
  EXPECT_TRUE(contains(csv.str(), ",precision\r\n"));
  EXPECT_TRUE(contains(csv.str(), ",5,160,80,fp64,"));
}

TEST(RooflineTests, APrecisionAppliesToEveryRegionOfItsName) {
  Profiler profiler({"host", "host", "CPU"}, nullptr, Profiler::Environment::ignored);
  profiler.enable();
  profiler.set_precision("gemm", "fp64");
  {
    const auto outer = profiler.region("step");
    const auto inner = profiler.region("gemm");
  }
  { const auto alone = profiler.region("gemm"); }
  EXPECT_EQ(region_at(profiler.profile(), {"step", "gemm"}).precision, "fp64");
  EXPECT_EQ(region_at(profiler.profile(), {"step"}).precision, "");
  profiler.set_precision("gemm", "fp32");
  EXPECT_EQ(region_at(profiler.peek(), {"gemm"}).precision, "fp32");
  EXPECT_TRUE(throws<InputError>([&] { profiler.set_precision("gemm", "double"); }, "\"double\""));
}

}  // namespace
}  // namespace laptime::test
