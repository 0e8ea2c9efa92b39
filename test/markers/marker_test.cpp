#include <dlfcn.h>

#include <laptime/executors.hpp>

#include "support/checks.hpp"

namespace laptime::test {
namespace {

std::string heard;

void note_push(const char* name) { heard += std::string("+") + name; }
void note_pop() { heard += "-"; }
void note_other_pop() { heard += "="; }

class CallbackTests : public testing::Test {
 protected:
  void SetUp() override {
    heard.clear();
    set_push_region_callback(note_push);
    set_pop_region_callback(note_pop);
  }

  void TearDown() override {
    set_push_region_callback(nullptr);
    set_pop_region_callback(nullptr);
  }
};

TEST_F(CallbackTests, HearNestedRegionsUntilUnset) {
  {
    const ScopedRegion outer{"outer"};
    const ScopedRegion inner{std::string_view("inner and more").substr(0, 5)};
  }
  TearDown();
  { const ScopedRegion unheard{"unheard"}; }
  EXPECT_EQ(heard, "+outer+inner--");
}

TEST_F(CallbackTests, HearAnExecutorOnlyWhileItProfiles) {
  const auto executor = HostExecutor::create();
  executor->push_region("off");
  executor->enable_profiling();
  executor->push_region("on");
  executor->disable_profiling();
  executor->pop_region();
  executor->enable_profiling();
  executor->pop_region();
  EXPECT_EQ(heard, "+on-");
}

TEST_F(CallbackTests, ARegionPopsOnWhatItPushedOn) {
  {
    const ScopedRegion outer{"outer"};
    set_pop_region_callback(note_other_pop);
    const ScopedRegion inner{"inner"};
    TearDown();
    const ScopedRegion unheard{"unheard"};
    set_pop_region_callback(note_pop);
  }
  EXPECT_EQ(heard, "+outer+inner=-");
}

TEST_F(CallbackTests, StayPairedPastAMissingPopAndTheDepthLimit) {
  const auto executor = HostExecutor::create();
  executor->enable_profiling();
  {
    const auto outer = executor->region("");
    for (int depth = 1; depth < 2000; ++depth) executor->push_region("");
  }
  EXPECT_EQ(heard, std::string(2000, '+') + std::string(2000, '-'));
}

TEST_F(CallbackTests, MayUseTheProfilerThemselves) {
  static const auto executor = HostExecutor::create();
  executor->enable_profiling();
  set_pop_region_callback(
      [] { heard += std::to_string(executor->profile().find({"region"})->calls); });
  { const auto region = executor->region("region"); }
  EXPECT_EQ(heard, "+region1");
}

std::string listener(const std::string& name) {
  return (program_folder() / "listeners" / name).string();
}

Outcome run_annotated(const std::string& environment) {
  return run(Scratch(), "ASAN_OPTIONS=verify_asan_link_order=0 " + environment +
                            " annotated_program | sed 's|[^ ]*/annotated_program.cpp|FILE|'");
}

std::string roctx_calls(const std::string& library, bool has_pause) {
  std::string calls = has_pause ? library + " resume 0\n" : "";
  for (const char* call : {"push outer", "push annotated_function", "mark FILE:8", "pop", "pop",
                           "push outer", "pop", "push alone", "pop"}) {
    calls += library + ' ' + call + '\n';
  }
  return has_pause ? calls + library + " pause 0\n" : calls;
}

TEST(MarkerTests, ReachAnNvtxListenerInTheirDomainAsRegisteredStrings) {
  if (!LAPTIME_HAS_NVTX) GTEST_SKIP() << "built without NVTX's headers";
  const Outcome outcome =
      run_annotated("NVTX_INJECTION64_PATH='" + listener("libnvtx_listener.so") + "'");
  EXPECT_EQ(
      outcome.out,
      "push laptime/outer\npush laptime/annotated_function\nmark FILE:8\npop laptime\npop laptime\n"
      "push laptime/outer\npop laptime\npush laptime/alone\npop laptime\n");
  EXPECT_EQ(outcome.err.find("register outer"), outcome.err.rfind("register outer"));
  EXPECT_TRUE(contains(outcome.err, "register outer"));
}

TEST(MarkerTests, RoctxIsLookedForGloballyThenNewThenOld) {
  const std::string both =
      "LD_LIBRARY_PATH='" + listener("old") + ':' + listener("new") + "':$LD_LIBRARY_PATH";
  EXPECT_EQ(
      run_annotated(both + " LD_PRELOAD='" + listener("preloaded/libroctx_preloaded.so") + "'").out,
      roctx_calls("preloaded", true));
  EXPECT_EQ(run_annotated(both).out, roctx_calls("new", true));
  if (std::filesystem::exists("/opt/rocm"))
    GTEST_SKIP() << "an installed new ROCTX would rightly win over the old";
  EXPECT_EQ(run_annotated("LD_LIBRARY_PATH='" + listener("old") + "':$LD_LIBRARY_PATH").out,
            roctx_calls("old", false));
}

constexpr const char* capture_calls = "cudaProfilerStart\ncudaProfilerStop\ncudaGetLastError\n";

/// As on a machine with CUDA: the loader can find a runtime and a driver. The program has already
/// loaded the library that `loaded` names, if any.
Outcome run_with_cuda_installed(const std::string& loaded, const std::string& environment) {
  return run_annotated("LD_LIBRARY_PATH='" + listener("cudart") + ':' + listener("driver") +
                       "':$LD_LIBRARY_PATH LD_PRELOAD=" + loaded + ' ' + environment);
}

TEST(MarkerTests, TheCaptureMacrosReachTheCudaRuntime) {
  if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP() << "this machine has a driver";
  EXPECT_EQ(run_annotated("LD_PRELOAD='" + listener("libcudart_stand_in.so") + "'").out,
            capture_calls);
}

TEST(MarkerTests, TheCaptureMacrosCallCudaOnlyWhereAContextIsCurrent) {
  for (const char* loaded : {"libcudart.so.13", "libcuda.so.1", "libstatic_cudart.so"}) {
    EXPECT_EQ(run_with_cuda_installed(loaded, "DRIVER_STATE=current").out, capture_calls) << loaded;
    EXPECT_EQ(run_with_cuda_installed(loaded, "DRIVER_STATE=initialised").out, "") << loaded;
    EXPECT_EQ(run_with_cuda_installed(loaded, "").out, "") << loaded;
    EXPECT_EQ(
        run_with_cuda_installed(loaded, "CUDA_INJECTION64_PATH=/lib/liblaptime_attach.so").out, "")
        << loaded;
  }
}

TEST(MarkerTests, TheCaptureMacrosDoNotLoadCudaIntoAProgramWithoutIt) {
  const Outcome outcome = run_with_cuda_installed("", "LD_DEBUG=files");
  EXPECT_EQ(outcome.out, "");
  EXPECT_TRUE(contains(outcome.err, "calling init: "));
  EXPECT_FALSE(contains(outcome.err, "calling init: " + listener("")));
}

TEST(MarkerTests, TheCaptureMacrosReachNsightBeforeThereIsAContext) {
  for (const char* tool :
       {"CUDA_INJECTION64_PATH=tool.so", "NV_COMPUTE_PROFILER_PERFWORKS_DIR=."}) {
    for (const char* loaded : {"libcudart.so.13", ""})
      EXPECT_EQ(run_with_cuda_installed(loaded, tool).out, capture_calls) << tool << ' ' << loaded;
  }
}

TEST(MarkerTests, AreSilentWithNobodyListening) {
  const Outcome outcome = run(Scratch(), "annotated_program");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out + outcome.err, "");
}

}  // namespace
}  // namespace laptime::test
