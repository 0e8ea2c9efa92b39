// Buffers built by hand, and read through the real libcupti, which needs no GPU for that.

#include "cupti/decoder.hpp"

#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

#include <cstring>

#include "activity/cupti_records.hpp"
#include "activity/fixture.hpp"
#include "runtime/tracing/kernel_sums.hpp"

namespace laptime::test {
namespace {

class DecoderTests : public testing::Test {
 protected:
  static constexpr std::uint64_t origin = 1'700'000'000'000'000'000;
  static inline std::int64_t clock_ns = 0;

  template <class Record>
  static Record timed(CUpti_ActivityKind kind, std::uint32_t id, std::uint64_t start,
                      std::uint64_t end) {
    return cupti_records::timed<Record>(kind, id, origin + start, origin + end);
  }

  static cupti_records::Kernel kernel(const char* name, std::uint64_t start, std::uint64_t end) {
    auto record =
        timed<cupti_records::Kernel>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 77, start, end);
    record.name = name;
    return record;
  }

  void add_call(CUpti_ActivityKind kind, std::uint32_t function, std::uint64_t start,
                std::uint32_t id = 77) {
    auto call = timed<cupti_records::Call>(kind, id, start, start + 10);
    call.cbid = function;
    call.threadId = 4321;
    add(call);
  }

  /// Pads the record to the size that the loaded library gives its kind.
  template <class Record>
  void add(const Record& record) {
    const std::size_t at = buffer_.size();
    buffer_.resize(at + 1024);
    std::memcpy(&buffer_[at], &record, sizeof record);
    const std::size_t size = size_in_library(record.kind);
    ASSERT_GE(size, sizeof record);
    buffer_.resize(at + size);
  }

  void add_garbage() { buffer_.resize(buffer_.size() + 64); }

  /// As a trace of one millisecond.
  Activity decode(bool is_raw = false) {
    ActivityOptions options;
    options.raw = is_raw;
    detail::ActivityLog log(options);
    clock_ns = origin;
    log.begin([]() noexcept { return clock_ns; });
    clock_ns += 1'000'000;
    log.end();
    detail::cupti::Decoder decoder(detail::cupti::library());
    decoder.log = &log;
    deliver_to(decoder);
    return log.finish();
  }

  void deliver_to(detail::cupti::Decoder& decoder) {
    decoder.decode(buffer_.data(), buffer_.size());
  }
  void start_next_buffer() { buffer_.clear(); }

 private:
  static std::size_t size_in_library(CUpti_ActivityKind kind) {
    std::vector<std::uint64_t> words(512, kind);
    auto* first = reinterpret_cast<std::uint8_t*>(words.data());
    CUpti_Activity* record = nullptr;
    for (int step = 0; step < 2; ++step) {
      EXPECT_EQ(detail::cupti::library().get_next_record(first, 8 * words.size(), &record),
                CUPTI_SUCCESS);
    }
    return static_cast<std::size_t>(reinterpret_cast<std::uint8_t*>(record) - first);
  }

  std::vector<std::uint8_t> buffer_;
};

TEST_F(DecoderTests, AKernelWithItsCall) {
  auto launched = kernel("_ZN4blas4axpyIdEEvPT_", 2000, 7000);
  launched.deviceId = 3;
  launched.streamId = 13;
  launched.gridX = 100;
  launched.gridY = 2;
  launched.gridZ = 3;
  launched.blockX = 32;
  launched.blockY = 4;
  launched.blockZ = 5;
  launched.registersPerThread = 40;
  launched.staticSharedMemory = 1024;
  launched.dynamicSharedMemory = 512;
  add(launched);
  add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, 1000);

  const Activity activity = decode();
  ASSERT_EQ(activity.records.size(), 2U);
  EXPECT_EQ(activity.records[0].name, "cudaLaunchKernel");
  const ActivityRecord& record = activity.records[1];
  EXPECT_EQ(record.name, "void blas::axpy<double>(double*)");
  EXPECT_EQ(std::tuple(record.start_ns, record.end_ns), std::tuple(2000, 7000));
  EXPECT_EQ(std::tuple(record.id, record.thread, record.device, record.stream),
            std::tuple(1U, 4321U, 3U, 13U));
  EXPECT_EQ(record.shape.grid, (std::array<std::uint32_t, 3>{100, 2, 3}));
  EXPECT_EQ(record.shape.block, (std::array<std::uint32_t, 3>{32, 4, 5}));
  EXPECT_EQ(std::tuple(record.shape.registers, record.shape.shared_bytes), std::tuple(40U, 1536U));
  EXPECT_EQ(activity.incomplete + activity.dropped + activity.unattributed, 0U);

  const ActivityRecord raw = decode(true).records.at(1);
  EXPECT_EQ(raw.name, "_ZN4blas4axpyIdEEvPT_");
  EXPECT_EQ(raw.id, 77U);
}

TEST_F(DecoderTests, CopiesAndFills) {
  const auto add_transfer = [&](auto record, std::uint64_t bytes) {
    record.bytes = bytes;
    record.streamId = 9;
    add(record);
  };
  auto copy = timed<cupti_records::Copy>(CUPTI_ACTIVITY_KIND_MEMCPY, 5, 10, 20);
  copy.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
  add_transfer(copy, 5'000'000'000);
  auto peer = timed<cupti_records::PeerCopy>(CUPTI_ACTIVITY_KIND_MEMCPY2, 6, 30, 50);
  peer.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
  add_transfer(peer, 64);
  add_transfer(timed<cupti_records::Fill>(CUPTI_ACTIVITY_KIND_MEMSET, 7, 60, 90), 8);

  const Activity activity = decode(true);
  const auto fields = [&](const char* name) {
    const ActivityRecord record = only(records_named(activity, name));
    return std::tuple(record.kind, record.id, record.stream, record.bytes, record.end_ns);
  };
  EXPECT_EQ(fields("[copy device to host]"),
            std::tuple(ActivityKind::copy, 5U, 9U, 5'000'000'000U, 20));
  EXPECT_EQ(fields("[copy peer to peer]"), std::tuple(ActivityKind::copy, 6U, 9U, 64U, 50));
  EXPECT_EQ(fields("[fill]"), std::tuple(ActivityKind::fill, 7U, 9U, 8U, 90));
  EXPECT_EQ(activity.unattributed, 3U);
  EXPECT_TRUE(contains(report_of(activity), "no known launching call: 3"));
}

TEST_F(DecoderTests, CallsAreNamedByTheLibraryAndQuestionsAreHidden) {
  add_call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, 100);
  add_call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent, 200);
  add_call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuStreamQuery_ptsz, 300);
  add_call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, 400);
  add_call(CUPTI_ACTIVITY_KIND_DRIVER, 99999, 500);
  add_call(CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API, 0, 600);
  std::string names;
  for (const ActivityRecord& call : decode().records) names += call.name + ';';
  EXPECT_EQ(names, "cuLaunchKernel;cuMemAlloc;[driver call 99999];[launch inside the driver];");
  EXPECT_TRUE(only(records_named(decode(true), "cuCtxGetCurrent")).housekeeping);
}

TEST_F(DecoderTests, CallsInsideAQuestionAreHiddenWithIt) {
  add_call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuInit, 105, 2);
  add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaGetDevice_v3020, 100, 1);
  add_call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, 200, 3);
  EXPECT_EQ(only(decode().records).name, "cuLaunchKernel");
}

TEST_F(DecoderTests, OnlyCallsWithLaptimesOwnTagAreHidden) {
  add(cupti_records::tie(detail::cupti::tag_kind, detail::own_call, 1));
  add(cupti_records::tie(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, detail::own_call, 2));
  for (const std::uint32_t id : {1U, 2U, 3U}) {
    add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaEventRecord_v3020,
             100UL * id, id);
  }
  std::vector<bool> hidden;
  for (const ActivityRecord& call : decode(true).records) hidden.push_back(call.housekeeping);
  EXPECT_EQ(hidden, (std::vector<bool>{true, false, false}));
}

/// Stands in for the subscription, which needs a driver.
struct IdleTracer final : detail::Tracer {
  static inline detail::CallTag last_tag = 0;
  static constexpr detail::CallTags tags{[](detail::CallTag tag) noexcept {
                                           last_tag = tag;
                                           return true;
                                         },
                                         []() noexcept {}};

  IdleTracer() { detail::call_tags = &tags; }
  detail::ActivityLog::Clock clock() const noexcept override { return nullptr; }
  std::string nvtx_unavailable() const override { return {}; }
  void flush() noexcept override {}
  void stop() noexcept override {}
  std::vector<std::string> warnings() const override { return {}; }
};

/// Leaves the tag of its region "step" in IdleTracer::last_tag.
void tag_a_step(Profiler& profiler) {
  detail::kernel_sums::offer_tracer(profiler, [] { return std::make_unique<IdleTracer>(); });
  ProfilingOptions options;
  options.kernels = true;
  profiler.enable(options);
  profiler.push_region("step");
  profiler.pop_region();
}

TEST_F(DecoderTests, WorkReachesItsRegionWhicheverBufferItsCallIsIn) {
  Profiler profiler({"process", "host", ""});
  tag_a_step(profiler);

  detail::cupti::Decoder decoder(detail::cupti::library());
  decoder.feeds_sums = true;
  add(kernel("_ZN4blas4axpyIdEEvPT_", 2000, 7000));
  deliver_to(decoder);
  start_next_buffer();
  add(cupti_records::tie(detail::cupti::tag_kind, IdleTracer::last_tag, 77));
  add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaGraphLaunch_v10000, 1000);
  deliver_to(decoder);
  start_next_buffer();
  add(kernel("_ZN4blas4axpyIdEEvPT_", 6000, 9000));
  add(timed<cupti_records::Fill>(CUPTI_ACTIVITY_KIND_MEMSET, 77, 10'000, 11'000));
  add(timed<cupti_records::Fill>(CUPTI_ACTIVITY_KIND_MEMSET, 78, 20'000, 21'000));
  deliver_to(decoder);

  const Region step = region_at(profiler.profile(), {"step"});
  ASSERT_EQ(step.kernels.size(), 2U);
  EXPECT_EQ(step.kernels[0].name, "void blas::axpy<double>(double*)");
  EXPECT_EQ(step.kernels[0].calls, 2U);
  EXPECT_DOUBLE_EQ(step.kernels[0].total_ms, 0.008);
  EXPECT_EQ(step.kernels[1].name, "[fill]");
  EXPECT_DOUBLE_EQ(step.device.value().total_ms, 0.008);
  EXPECT_FALSE(step.device->estimated);

  decoder.settle(0, false);  // The last fill's call never came.
  EXPECT_TRUE(contains(warnings_of(profiler.profile()), "Kernel records lost: at least 1."));
  EXPECT_TRUE(region_at(profiler.profile(), {"step"}).device->estimated);
}

TEST_F(DecoderTests, ALateCallDoesNotTakeTheTagOfANewerOne) {
  constexpr std::uint32_t newer = 5 + (1U << 20);
  add(cupti_records::tie(detail::cupti::tag_kind, detail::own_call, newer));
  for (const std::uint32_t id : {5U, newer}) {
    add_call(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaEventRecord_v3020,
             id == newer ? 200 : 100, id);
  }
  const Activity activity = decode(true);
  EXPECT_FALSE(activity.records.at(0).housekeeping);
  EXPECT_TRUE(activity.records.at(1).housekeeping);
}

TEST_F(DecoderTests, AQuietThreadsBufferCountsHoweverLateItComes) {
  Profiler profiler({"process", "host", ""});
  tag_a_step(profiler);
  detail::cupti::Decoder decoder(detail::cupti::library());
  decoder.feeds_sums = true;
  add_call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, 9000,
           77 + (3U << 20));
  deliver_to(decoder);
  start_next_buffer();
  add(cupti_records::tie(detail::cupti::tag_kind, IdleTracer::last_tag, 77));
  add(kernel("early", 2000, 7000));
  add_call(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, 1000);
  deliver_to(decoder);
  decoder.settle(0, false);
  const Profile profile = profiler.profile();
  EXPECT_DOUBLE_EQ(region_at(profile, {"step"}).device.value().total_ms, 0.005);
  EXPECT_EQ(warnings_of(profile), "");
}

TEST_F(DecoderTests, ChildrenThatOverlapAreTakenFromSelfTimeOnce) {
  Profiler profiler({"process", "host", ""});
  tag_a_step(profiler);
  const auto launch = [](std::uint32_t stream, std::int64_t start_ms) {
    ActivityRecord work;
    work.stream = stream;
    work.start_ns = 1'000'000 * start_ms;
    work.end_ns = work.start_ns + 10'000'000;
    detail::kernel_sums::add(IdleTracer::last_tag, work);
  };
  {
    const auto step = profiler.region("step");
    launch(1, 10);
    for (const std::uint32_t stream : {1, 2}) {
      const auto child = profiler.region(stream == 1 ? "left" : "right");
      launch(stream, 20);
    }
  }
  const Times times = region_at(profiler.profile(), {"step"}).device.value();
  EXPECT_DOUBLE_EQ(times.total_ms, 20);
  EXPECT_DOUBLE_EQ(times.self_ms, 10);
}

TEST_F(DecoderTests, ATagThatCannotBeSetCountsAsALoss) {
  Profiler profiler({"process", "host", ""});
  tag_a_step(profiler);
  EXPECT_FALSE(region_at(profiler.profile(), {"step"}).kernels_incomplete);
  static constexpr detail::CallTags refusing{[](detail::CallTag) noexcept { return false; },
                                             []() noexcept {}};
  detail::call_tags = &refusing;
  profiler.push_region("step");
  profiler.pop_region();
  EXPECT_TRUE(region_at(profiler.profile(), {"step"}).kernels_incomplete);
}

TEST_F(DecoderTests, OverlapThatComesTooLateMakesTheDeviceTimeAnEstimate) {
  Profiler profiler({"process", "host", ""});
  tag_a_step(profiler);
  ActivityRecord work;
  for (work.stream = 1; work.stream <= 2; ++work.stream) {
    for (work.start_ns = 1000; work.start_ns <= 1'000'000; work.start_ns += 1000) {
      work.end_ns = work.start_ns + 900;
      detail::kernel_sums::add(IdleTracer::last_tag, work);
    }
    const Profile profile = profiler.profile();
    EXPECT_EQ(region_at(profile, {"step"}).device.value().estimated, work.stream == 2);
    EXPECT_EQ(bool{contains(warnings_of(profile), "out of order")}, work.stream == 2);
  }
}

TEST_F(DecoderTests, MarkersPairUpInAnyOrder) {
  const auto add_marker = [&](CUpti_ActivityFlag flag, std::uint32_t id, std::uint64_t time,
                              auto... names) {
    add(cupti_records::marker(flag, id, origin + time, 4321, names...));
  };
  add_marker(CUPTI_ACTIVITY_FLAG_MARKER_END, 1, 900);
  add_marker(CUPTI_ACTIVITY_FLAG_MARKER_START, 1, 100, "assemble", "app");
  add_marker(CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS, 2, 500, "tick");
  add_marker(CUPTI_ACTIVITY_FLAG_MARKER_START, 3, 200, "known already", "laptime");
  add_marker(CUPTI_ACTIVITY_FLAG_MARKER_END, 3, 300);
  const Activity activity = decode();
  const ActivityRecord range = only(records_of(activity, ActivityKind::range));
  EXPECT_EQ(range.name, "app.assemble");
  EXPECT_EQ(std::tuple(range.start_ns, range.end_ns, range.thread), std::tuple(100, 900, 4321U));
  EXPECT_EQ(only(records_of(activity, ActivityKind::mark)).name, "tick");
  EXPECT_TRUE(activity.warnings.empty());
}

TEST_F(DecoderTests, OddKernelNamesStayAsTheyAre) {
  add(kernel("f", 10, 10));
  add(kernel("_Znot a symbol", 20, 30));
  add(kernel(nullptr, 40, 50));
  std::string names;
  for (const ActivityRecord& record : decode().records) names += record.name + ';';
  EXPECT_EQ(names, "f;_Znot a symbol;[kernel];");
}

TEST_F(DecoderTests, RecordsWithoutTimesAndUnreadableOnesAreCounted) {
  EXPECT_EQ(decode().incomplete, 0U);
  auto unfinished = kernel("unfinished", 10, 20);
  unfinished.end = 0;
  add(unfinished);
  unfinished.start = 0;
  add(unfinished);
  add(kernel("whole", 30, 40));
  add_garbage();
  const Activity activity = decode();
  EXPECT_EQ(only(activity.records).name, "whole");
  EXPECT_EQ(activity.incomplete, 3U);
}

}  // namespace
}  // namespace laptime::test
