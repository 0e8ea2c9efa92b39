// laptime solve --activity

#include "activity/fixture.hpp"

namespace laptime::test {
namespace {

using SolveActivityTests = BackendTest;

TEST_P(SolveActivityTests, PrintsTheReportAndPutsKernelsInTheTraceFile) {
  const Scratch folder;
  const std::string command =
      std::string("laptime solve poisson2d:16 --executor ") + GetParam().name;
  EXPECT_FALSE(contains(run(folder, command).out, "Traced "));
  const Outcome outcome =
      run(folder, command + " --activity --output run.trace.json --output run.json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::string report = squeezed(outcome.out);
  const bool has_kernels = GetParam().kind == ExecutorKind::cuda && LAPTIME_HAS_CUPTI;
  EXPECT_TRUE(contains(report, has_kernels ? "span kernel time"
                               : is_gpu()  ? "were not traced"
                                           : "No device-side activity was recorded"));
  EXPECT_TRUE(contains(report.substr(report.find("NVTX ranges")), " spmv "));
  EXPECT_EQ(bool{contains(report, "slowed by tracing")}, has_kernels);
  EXPECT_EQ(bool{contains(read_file(folder / "run.trace.json"), R"("cat":"activity")")},
            has_kernels);
  const Profile saved = Profile::load(folder / "run.json");
  EXPECT_EQ(region_at(saved, {"solve"}).busy_ms > 0, has_kernels);
  EXPECT_EQ(saved.metadata.count("activity_traced") > 0, has_kernels);
}

TEST(ToolListTests, DevicesSaysWhichToolsAreAvailable) {
  const Outcome outcome =
      run(Scratch(), "LAPTIME_CUPTI_LIBRARY=./missing.so RANK=1 WORLD_SIZE=2 laptime devices");
  const std::string text = squeezed(outcome.out);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(contains(text, " NVTX "));
  EXPECT_TRUE(contains(text, " ROCTX "));
  EXPECT_TRUE(contains(text, LAPTIME_HAS_CUPTI ? "CUPTI not available: CUPTI could not be loaded"
                                               : "CUPTI not available: laptime was built without"));
}

LAPTIME_INSTANTIATE(SolveActivityTests, backends());

}  // namespace
}  // namespace laptime::test
