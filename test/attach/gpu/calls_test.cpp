// `laptime run` on programs whose driver is simulated. Each call's kernel takes a millisecond, and
// any use of a dead event, stream or context, or of a device pointer, ends the program.

#include <csignal>
#include <future>

#include "attach/profiled.hpp"

namespace laptime::test {
namespace {

std::string subject(const std::string& command) { return "'" LAPTIME_GPU_SUBJECTS "'/" + command; }

Profiled run_subject(const std::string& command, const std::string& options = "") {
  Profiled result = profiled(subject(command), options);
  EXPECT_EQ(result.status, 0) << command << '\n' << result.err;
  return result;
}

const std::vector<Region>& rows_of(const Profiled& result) {
  return result.profile.executors.at(0).regions;
}

/// The device time by lane. A lane with calls that were not timed has -1.
std::map<std::string, double> lane_times(const Profiled& result) {
  std::map<std::string, double> times;
  for (const Region& row : rows_of(result)) {
    if (row.calls == 0) continue;
    double& time = times[row.lane];
    time = row.device && !row.device->estimated && time >= 0 ? time + row.device->total_ms : -1;
  }
  return times;
}

using LaneTimes = std::map<std::string, double>;

struct Expected {
  std::string name;
  double flops;
  double bytes;
  double ms = 1;
};

void expect_rows(const Profiled& result, const std::string& lane,
                 const std::vector<Expected>& rows) {
  EXPECT_EQ(rows_of(result).size(), rows.size()) << result.err;
  for (const Expected& expected : rows) {
    SCOPED_TRACE(expected.name);
    const Region* const row = result.profile.find({expected.name});
    ASSERT_TRUE(row != nullptr && row->device) << result.err;
    EXPECT_EQ(row->flops, expected.flops);
    EXPECT_EQ(row->bytes, expected.bytes);
    EXPECT_EQ(row->device->total_ms, expected.ms);
    EXPECT_EQ(row->lane, lane);
    EXPECT_TRUE(row->children.empty());
  }
}

#if LAPTIME_TESTS_CUDA

TEST(RunCudaTests, DenseCallsHaveTheirShapeWorkAndDeviceTime) {
  const Profiled result = run_subject("cuda_subject dense");
  EXPECT_EQ(result.out, "0 waits\n");
  expect_rows(
      result, "cuda:0 stream 1",
      {{"cublasDgemm NT 200x50x100", 2 * 2e6, 2 * 8 * (20'000 + 5000 + 20'000), 2},
       {"cublasSaxpy 5000000000", 1e10, 6e10},
       {"cublasDznrm2 100", 400, 1600},
       {"cublasDotEx fp16 100", 200, 400},
       {"cublasRotEx fp16 100", 600, 800},
       {"cublasCherkEx complex-int8/complex-fp32 LN 10x4", 8 * 220, 2 * 40 + 8 * 110},
       {"cublasDtrsm RUNU 10x4", 160, 8 * (10 + 80)},
       {"cublasZgemmBatched NC 2x3x4x10", 10 * 8 * 24, 10 * 16 * (8 + 12 + 12)},
       {"cublasSgemmStridedBatched NN 2x3x4x10", 10 * 48, 4 * (8 + 10 * (12 + 12))},
       {"cublasHSSgemvStridedBatched T 5x3x10", 10 * 30, 10 * 2 * 15 + 2 * 5 + 10 * 4 * 3},
       {"cublasGemmEx bf16/fp32 TN 2x3x4", 48, 2 * (8 + 12) + 4 * 12},
       {"cublasGemmStridedBatchedEx int8/int32 NN 2x3x4x10", 480, 10 * 8 + 12 + 10 * 4 * 12},
       {"cublasDgemmGroupedBatched 2x7", 5 * 48 + 2 * 2000, 8 * (5 * 32 + 2 * 400)},
       {"cublasDgetrfBatched 100x2", 2 * 661'750, 2 * 160'000},
       {"cusolverDnDgetrf 100x100", 661'750, 160'000, 2},
       {"cusolverDnXpotrf fp64 L 100", 338'350, 8 * 10'100},
       {"cusolverDnDgesvd AS 30x20", 0, 0},
       {"cublasDaxpy -5", 0, 0},
       {"cublasDaxpy 7", 0, 0, 0}});
}

TEST(RunCudaTests, AMatmulIsReadFromRealDescriptors) {
  expect_rows(run_subject("cuda_subject matmul"), "cuda:0 stream 1",
              {{"cublasLtMatmul fp16/fp32 TN 2x3x4", 48, 2 * (8 + 12) + 4 * 12},
               {"cublasLtMatmul fp16/fp32 TN 2x3x4x10", 480, 2 * 8 + 10 * (2 * 12 + 4 * 12)}});
}

TEST(RunCudaTests, SparseCallsAreReadFromRealDescriptors) {
  const Profiled result = run_subject("cuda_subject sparse");
  constexpr int vectors = 8 * (100 + 60);
  constexpr int blocks = 8 * 300 + 4 * 75 + 4 * 51;
  constexpr int triangle = 12 * 199 + 4 * 101;
  expect_rows(
      result, "cuda:0 stream 1",
      {{"cusparseSpMV csr fp64 N 100x60x300", 600, 16 * 300 + 8 * 101 + vectors},
       {"cusparseSpMV csc complex-fp32 N 100x60x300", 2400, 12 * 300 + 4 * 61 + vectors},
       {"cusparseSpMV coo fp32/fp64 N 100x60x300", 600, 12 * 300 + vectors},
       {"cusparseSpMV bsr fp64 N 100x60x300", 600, blocks + vectors},
       {"cusparseSpMV sliced-ell fp64 N 100x60x300", 600, 12 * 400 + 4 * 5 + vectors},
       {"cusparseSpMM blocked-ell fp64 NN 100x60x400x8", 6400, 8 * 400 + 4 * 100 + 8 * vectors},
       {"cusparseSpMM csr fp64 NN 100x100x199x8", 3 * 8 * 398, triangle + 3 * 2 * 8 * 800},
       {"cusparseSpSV_analysis csr fp64 N 100x100x199", 0, 0},
       {"cusparseSpSV_solve csr fp64 N 100x100x199", 398, triangle + 1600},
       {"cusparseDbsrmv N 100x60x300", 600, blocks + vectors}});
  EXPECT_TRUE(contains(warnings_of(result.profile), "holds both triangles"));
  EXPECT_FALSE(contains(result.err, "On entry to")) << "cuSPARSE complained of a getter";
}

TEST(RunCudaTests, TheRealLibrariesAnswerAsTheyDoAlone) {
  const Outcome alone = run(Scratch(), subject("real_cuda_subject"));
  const Profiled result = run_subject("real_cuda_subject");
  EXPECT_EQ(result.out, alone.out);
  EXPECT_EQ(result.err.substr(0, alone.err.size()), alone.err);
  for (const char* name :
       {"cublasDgemm NT 2x3x4", "cusparseSpMV csr fp64 N 5x5x9", "cusparseSpMV"}) {
    EXPECT_EQ(region_at(result.profile, {name}).calls, 1U);
    EXPECT_EQ(region_at(result.profile, {name}).flops, 0);
  }
}

TEST(RunCudaTests, NoEventIsUsedOrTimeLostAfterItsStreamOrContextHasEnded) {
  for (const std::string way : {"stream", "context", "reset", "release"}) {
    for (const std::string reached : {" linked", " looked-up"}) {
      SCOPED_TRACE(way + reached);
      const Profiled result = run_subject("cuda_subject ending " + (way + reached));
      EXPECT_EQ(lane_times(result),
                (LaneTimes{{"cuda:0 default stream", 15}, {"cuda:0 stream 1", 15}}));
      EXPECT_EQ(result.out == "0 waits\n", way == "stream" || way == "release");
    }
  }
  EXPECT_EQ(lane_times(run_subject("cuda_subject destroyed-stream-then-reset")),
            (LaneTimes{{"cuda:0 stream 1", 5}}));
}

TEST(RunCudaTests, ReleasingAContextNeverWaits) {
  const Profiled result = run_subject("cuda_subject ending harmless-release looked-up");
  EXPECT_EQ(result.out, "0 waits\n");
  EXPECT_EQ(result.sum("cublasDaxpy").flops, 30 * 2000);
  EXPECT_TRUE(contains(warnings_of(result.profile), "before their events could be read"));
}

double device_ms(const Profiled& result, const std::string& name) {
  const Region row = region_at(result.profile, {name});
  return row.device ? row.device->total_ms : 0;
}

// Each takes over 10 s, so they run side by side.
TEST(RunCudaTests, WaitingEndsOnlyWhenNoCallFinishes) {
  const auto start = [](const std::string& scenario) {
    return std::async(std::launch::async, [=] {
      return profiled(subject("cuda_subject " + scenario), "", "timeout -s KILL 50");
    });
  };
  std::future<Profiled> blocked[]{start("blocked exit"), start("blocked reset")};
  const Profiled slow = start("slow").get();
  EXPECT_EQ(lane_times(slow), (LaneTimes{{"cuda:0 stream 1", 11}}));
  EXPECT_EQ(problems_in(slow.profile), "");
  for (std::future<Profiled>& run : blocked) {
    const Profiled result = run.get();
    EXPECT_EQ(result.status, 0);
    EXPECT_EQ(device_ms(result, "cublasDaxpy 10"), 5);
    EXPECT_EQ(result.sum("cublasDaxpy 11").calls, 6U);
    EXPECT_TRUE(contains(warnings_of(result.profile), "stopped waiting"));
  }
}

TEST(RunCudaTests, AThreadThatGoesOnCallingCannotHoldUpTheExit) {
  const Profiled result =
      profiled(subject("cuda_subject busy-thread-at-exit"), "", "timeout -s KILL 50");
  EXPECT_EQ(result.status, 0);
  EXPECT_GE(device_ms(result, "cublasDaxpy 1000"), 3);
}

TEST(RunCudaTests, FinishedCallsKeepTheirTimeWithoutAnExit) {
  for (const std::string way : {"_exit", "exec", "raise", "handler"}) {
    SCOPED_TRACE(way);
    const Profiled result = profiled(subject("cuda_subject leaves " + way));
    EXPECT_EQ(result.status, way == "raise" ? 128 + SIGTERM : 0);
    EXPECT_EQ(device_ms(result, "cublasDaxpy 10"), 5);
    EXPECT_TRUE(contains(warnings_of(result.profile), "1 call(s) have no device time"));
    EXPECT_FALSE(contains(warnings_of(result.profile), "launch failure"));
    EXPECT_FALSE(contains(warnings_of(result.profile), "stopped waiting"));
  }
}

TEST(RunCudaTests, ALateExitHandlerMayReleaseTheContext) {
  for (const std::string exiting : {"main", "worker"}) {
    EXPECT_EQ(lane_times(run_subject("cuda_subject release-at-exit " + exiting)),
              (LaneTimes{{"cuda:0 default stream", 21}}))
        << exiting;
  }
}

TEST(RunCudaTests, AContextThatEndedUnseenIsKnownByItsId) {
  const Profiled result = run_subject("cuda_subject ending unseen");
  EXPECT_EQ(result.sum("cublasDaxpy").calls, 30U);
  EXPECT_TRUE(contains(warnings_of(result.profile), "may have destroyed"));
}

TEST(RunCudaTests, AResetLeavesOtherDevicesAlone) {
  EXPECT_EQ(lane_times(run_subject("cuda_subject two-devices")),
            (LaneTimes{{"cuda:0 default stream", 1000}, {"cuda:1 default stream", 5}}));
}

TEST(RunCudaTests, LanesAndEventsAreBounded) {
  const Profiled many = run_subject("cuda_subject many-streams");
  const LaneTimes times = lane_times(many);
  EXPECT_EQ(times.size(), 16 + 2U);
  EXPECT_EQ(times.at("cuda:0 stream 16"), 1);
  EXPECT_EQ(times.at("cuda:0 other streams"), 256 - 16);
  EXPECT_EQ(many.sum("cublasDaxpy").flops, 300 * 2000);
  EXPECT_TRUE(contains(warnings_of(many.profile), "too many streams"));
  EXPECT_EQ(lane_times(run_subject("cuda_subject passing-streams")),
            (LaneTimes{{"cuda:0 stream 1", 1000}}));
}

TEST(RunCudaTests, ACaptureGetsNoEventAndIsNotRuined) {
  const Profiled result = run_subject("cuda_subject capture");
  EXPECT_EQ(lane_times(result), (LaneTimes{{"cuda:0 stream 1", 4}, {"cuda:0 stream 2", 100}}));
  const Region captured = region_at(result.profile, {"cublasDaxpy 11"});
  EXPECT_EQ(captured.captured_calls, 3U);
  EXPECT_EQ(captured.flops, 0);
}

TEST(RunCudaTests, ThreadsMayEndEachOthersEvents) {
  for (const char* options : {"", "--overhead 1"}) {
    const Profiled result = run_subject("cuda_subject threads", options);
    EXPECT_EQ(result.sum("cublasDaxpy").calls, 4000U);
    EXPECT_EQ(result.sum("cublasDaxpy").flops, 4000 * 2000);
  }
}

TEST(RunCudaTests, AForkedChildLeavesTheEventsAlone) {
  EXPECT_EQ(lane_times(run_subject("cuda_subject forks")), (LaneTimes{{"cuda:0 stream 1", 5}}));
}

TEST(RunCudaTests, FindingTheDriverLeavesTheLoadersErrorAlone) {
  EXPECT_EQ(lane_times(run_subject("cuda_subject loader-error")),
            (LaneTimes{{"cuda:0 default stream", 5}}));
}

TEST(RunCudaTests, CallsWithoutADeviceTimeSayWhyAndGetNoRate) {
  for (const auto& [scenario, reason] :
       {std::pair("fault", "unspecified launch failure"), {"no-context", "no CUDA context"}}) {
    const Profiled result = run_subject(std::string("cuda_subject ") + scenario);
    EXPECT_EQ(result.sum("cublasDaxpy").calls, 5U);
    EXPECT_FALSE(rows_of(result).at(0).device);
    EXPECT_TRUE(contains(warnings_of(result.profile), reason));
    EXPECT_FALSE(contains(result.err, "GFLOP/s")) << result.err;
  }
}

TEST(RunCudaTests, TheFamilyCanBeLeftOut) {
  EXPECT_EQ(run_subject("cuda_subject dense", "--without gpu").sum("cublasDgemm").calls, 0U);
}

#endif
#if LAPTIME_HAS_HIP

TEST(RunHipTests, SparseCallsAreReadFromRealDescriptors) {
  constexpr int vectors = 8 * (100 + 60);
  constexpr int csr = 12 * 300 + 4 * 101;
  expect_rows(run_subject("hip_subject products"), "hip:0 stream 1",
              {{"hipsparseSpMV csr fp64 N 100x60x300", 600, csr + vectors},
               {"hipsparseSpMV coo fp64 N 100x60x300", 600, 16 * 300 + vectors},
               {"hipsparseSpMV coo fp64 N 100x60x200", 400, 0},
               {"hipsparseSpMM csr fp64 NN 100x60x300x8", 4800, csr + 8 * vectors},
               {"hipsparseDcsrmm2 NN 100x60x300x8", 4800, csr + 8 * vectors}});
}

TEST(RunHipTests, EventsAreReadBeforeTheirStreamOrDeviceEnds) {
  EXPECT_EQ(lane_times(run_subject("hip_subject endings")),
            (LaneTimes{{"hip:0 default stream", 150}, {"hip:0 stream 1", 300}}));
}

TEST(RunHipTests, EachDeviceHasItsOwnDefaultStream) {
  EXPECT_EQ(lane_times(run_subject("hip_subject two-devices")),
            (LaneTimes{{"hip:0 default stream", 10}, {"hip:1 default stream", 10}}));
}

TEST(RunHipTests, TheProgramKeepsItsError) {
  const Profiled result = run_subject("hip_subject pending-error");
  EXPECT_EQ(lane_times(result), (LaneTimes{{"hip:0 stream 1", 5}, {"not timed", -1}}));
  EXPECT_TRUE(contains(warnings_of(result.profile), "HIP error pending"));
}

TEST(RunHipTests, ACaptureIsNotRuined) {
  EXPECT_EQ(lane_times(run_subject("hip_subject capture")), (LaneTimes{{"hip:0 stream 1", 30}}));
}

#endif

}  // namespace
}  // namespace laptime::test
