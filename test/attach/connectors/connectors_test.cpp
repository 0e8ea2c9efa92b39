#include "attach/profiled.hpp"

namespace laptime::test {
namespace {

const std::string attached_library = LAPTIME_MODULES "/liblaptime_attach.so";

bool is_built(const char* subject) { return std::filesystem::exists(program_folder() / subject); }

std::string subject_library(const std::string& name) {
  return program_folder() / "subjects" / ("lib" + name + ".so");
}

/// Finished calls only.
std::uint64_t span_calls(const Profile& profile, const std::string& name) {
  std::uint64_t calls = 0;
  for (const ExecutorProfile& executor : profile.executors) {
    for (const Region& span : executor.spans) calls += span.name == name ? span.calls : 0;
  }
  return calls;
}

class NvtxRunTests : public testing::Test {
  void SetUp() override {
    if (!is_built("nvtx_subject")) GTEST_SKIP() << "NVTX's headers are not installed";
  }
};

TEST_F(NvtxRunTests, EveryFormOfRangeEnclosesItsCalls) {
  const Profiled result = profiled("nvtx_subject forms");
  EXPECT_EQ(result.out, run(Scratch(), "nvtx_subject forms").out);
  const Region dot = region_at(result.profile, {"step", "wide é€😀", "solver:dot", "ddot 3"});
  EXPECT_EQ(dot.calls, 10U);
  EXPECT_EQ(region_at(result.profile, {"step"}).calls, 10U);
  EXPECT_EQ(region_at(result.profile, {"step"}).flops, 60);
  EXPECT_EQ(region_at(result.profile, {"step", "attributes"}).calls, 10U);
  EXPECT_EQ(region_at(result.profile, {"step", "(unnamed)"}).calls, 10U);
  EXPECT_EQ(problems_in(result.profile), "");
}

TEST_F(NvtxRunTests, MarksGoOnTheTimeline) {
  const Scratch folder;
  EXPECT_EQ(run(folder, "laptime run -o a.trace.json -- nvtx_subject forms").status, 0);
  EXPECT_TRUE(contains(read_file(folder / "a.trace.json"), "a mark"));
}

TEST_F(NvtxRunTests, StartedRangesAreSpans) {
  const Profiled result = profiled("nvtx_subject overlap");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(span_calls(result.profile, "request"), 2U);
  EXPECT_EQ(span_calls(result.profile, "io:write"), 1U);
  EXPECT_EQ(region_at(result.profile, {"ddot 3"}).calls, 1U);
}

TEST_F(NvtxRunTests, DomainsMayInterleave) {
  const Profile profile = profiled("nvtx_subject interleave").profile;
  EXPECT_EQ(region_at(profile, {"first", "other:second"}).calls, 1U);
  EXPECT_EQ(region_at(profile, {"first"}).flops, 0);
  EXPECT_EQ(region_at(profile, {"other:second (continued)", "ddot 3"}).calls, 1U);
  EXPECT_EQ(region_at(profile, {"ddot 3"}).calls, 1U);
}

TEST_F(NvtxRunTests, StrayPopsAndEndlessPushesAreReported) {
  const Profile profile = profiled("nvtx_subject misuse").profile;
  EXPECT_EQ(region_at(profile, {"outer", "ddot 3"}).calls, 1U);
  EXPECT_EQ(region_at(profile, {"outer"}).calls, 1U);
  EXPECT_TRUE(contains(warnings_of(profile), "had not pushed"));
  EXPECT_TRUE(contains(warnings_of(profile), "depth limit"));
}

TEST_F(NvtxRunTests, ThreadsAndChildrenHaveTheirOwnRanges) {
  const Profiled result = profiled("nvtx_subject spread");
  EXPECT_EQ(result.sum("main").calls, 1U);
  EXPECT_EQ(result.sum("main").flops, 0);
  EXPECT_EQ(result.sum("task").calls, 3U);
  EXPECT_EQ(result.sum("task").flops, 18);
}

TEST_F(NvtxRunTests, CanBeLeftOut) {
  const Profiled result = profiled("nvtx_subject one", "--without ranges");
  EXPECT_EQ(region_at(result.profile, {"ddot 3"}).calls, 1U);
  EXPECT_EQ(result.sum("one:range").regions, 0U);
}

TEST_F(NvtxRunTests, TheUsersListenerIsKept) {
  if (is_sanitized) GTEST_SKIP() << "the listener needs the sanitizer's runtime";
  const std::string setting =
      "NVTX_INJECTION64_PATH=" + (program_folder() / "listeners/libnvtx_listener.so").string();
  const Profiled result = profiled("nvtx_subject one", "", setting);
  EXPECT_EQ(result.out, "push one/range\npop one\n");
  EXPECT_TRUE(contains(warnings_of(result.profile), setting + " was kept"));
  EXPECT_EQ(problems_in(profiled("nvtx_subject one", "--without ranges", setting).profile), "");
}

TEST(RoctxRunTests, RangesAreSeenAndPassedOn) {
  const Profiled result = profiled("roctx_subject");
  EXPECT_EQ(result.out, run(Scratch(), "roctx_subject").out);
  EXPECT_EQ(region_at(result.profile, {"step"}).calls, 3U);
  EXPECT_EQ(region_at(result.profile, {"step", "ddot 3"}).calls, 3U);
  EXPECT_EQ(span_calls(result.profile, "request"), 3U);
}

TEST(RoctxRunTests, CanBeLeftOut) {
  const Profile profile = profiled("roctx_subject", "--without ranges").profile;
  EXPECT_EQ(region_at(profile, {"ddot 3"}).calls, 3U);
  EXPECT_EQ(span_calls(profile, "request"), 0U);
}

// That laptime would send its regions to both NVTX and ROCTX.
TEST(RoctxRunTests, ALinkedLaptimesRegionsDoNotComeBack) {
  if (is_sanitized) GTEST_SKIP() << "the program would need the sanitizer's own settings";
  const Profiled result = profiled(
      "sh -c 'LD_PRELOAD=$LD_PRELOAD:" + subject_library("roctx_stand_in") + " annotated_program'");
  EXPECT_TRUE(contains(result.out, "roctx push outer"));
  EXPECT_EQ(result.sum("outer").calls, 2U);
  EXPECT_EQ(result.sum("laptime:outer").regions, 0U);
}

class KokkosRunTests : public testing::Test {
  void SetUp() override {
    if (!is_built("kokkos_subject")) GTEST_SKIP() << "Kokkos is not installed";
  }
};

void expect_kokkos_steps(const Profile& profile) {
  EXPECT_EQ(region_at(profile, {"step"}).calls, 10U);
  for (const char* kernel :
       {"f", "physics::Scale", "physics::Scale/physics::Twice", "sum", "prefix"})
    EXPECT_EQ(region_at(profile, {"step", kernel}).calls, 10U) << kernel;
  EXPECT_EQ(region_at(profile, {"step", "deep_copy x <- Scalar"}).bytes, 0);
  EXPECT_EQ(region_at(profile, {"step", "deep_copy y <- x"}).bytes, 10 * 2 * 8000);
  EXPECT_EQ(span_calls(profile, "half a step"), 10U);
  EXPECT_EQ(problems_in(profile), "");
}

TEST_F(KokkosRunTests, RegionsKernelsCopiesAndSectionsAreSeen) {
  const Profiled result = profiled("kokkos_subject");
  EXPECT_EQ(result.out, "sum = 1001000\n");
  expect_kokkos_steps(result.profile);
  EXPECT_EQ(region_at(result.profile, {"step", "ddot 3"}).flops, 60);
}

TEST_F(KokkosRunTests, OnlyCopiesThatMoveTheirSpanHaveBytes) {
  const Profiled result = profiled("kokkos_subject odd-copies");
  for (const std::string copy : {"column <- column", "null <- empty", "column <- matrix",
                                 "matrix <- Scalar", "column <- longer"}) {
    EXPECT_EQ(region_at(result.profile, {"deep_copy " + copy}).bytes, 0) << copy;
  }
  EXPECT_EQ(region_at(result.profile, {"deep_copy other <- column"}).bytes, 2 * 800);
}

TEST_F(KokkosRunTests, ACopyThatThrowsIsClosed) {
  const Profiled result = profiled("kokkos_subject odd-copies");
  EXPECT_EQ(result.out, "caught\ncaught\ncaught\n");
  EXPECT_EQ(result.sum("deep_copy column <- longer").calls, 3U);
  for (const char* outermost : {"later", "deep_copy other <- column", "around", "ddot 3"})
    EXPECT_EQ(region_at(result.profile, {outermost}).calls, 1U) << outermost;
  EXPECT_TRUE(contains(warnings_of(result.profile), "left by an exception"));
}

TEST_F(KokkosRunTests, TheProgramsOwnCallbacksAreKept) {
  const Profiled result = profiled("kokkos_subject own-callback");
  EXPECT_TRUE(contains(result.out, "step\n"));
  EXPECT_EQ(result.out, run(Scratch(), "kokkos_subject own-callback").out);
  EXPECT_TRUE(contains(warnings_of(result.profile), "own Kokkos callbacks were kept"));
}

TEST_F(KokkosRunTests, TheLibraryIsAToolByItself) {
  const Scratch folder;
  const std::string command = "kokkos_subject --kokkos-tools-library=" + attached_library;
  EXPECT_TRUE(contains(run(folder, command).err, "physics::Scale"));
  EXPECT_EQ(run(folder, "LAPTIME_PROFILE=a.json " + command).err, "");
  expect_kokkos_steps(Profile::load(folder / "a.json"));
}

TEST_F(KokkosRunTests, CanBeLeftOut) {
  const Profiled result = profiled("kokkos_subject", "--without kokkos");
  EXPECT_EQ(region_at(result.profile, {"ddot 3"}).calls, 10U);
  EXPECT_EQ(result.sum("sum").regions, 0U);
}

TEST_F(KokkosRunTests, TheUsersToolIsKept) {
  const std::string tool = subject_library("other_kokkos_tool");
  const std::string variable = "KOKKOS_PROFILE_LIBRARY=" + tool;
  const std::string flag = "--kokkos-tools-library=" + tool;
  const std::string alone = run(Scratch(), variable + " kokkos_subject").out;
  EXPECT_TRUE(contains(alone, "other tool: sum"));
  for (const Profiled& result :
       {profiled("kokkos_subject", "", variable), profiled("kokkos_subject " + flag)}) {
    EXPECT_EQ(result.out, alone);
    EXPECT_TRUE(contains(warnings_of(result.profile), tool + " was kept"));
  }
  // These two are out of the sight of `laptime run` itself.
  EXPECT_EQ(profiled("env " + variable + " kokkos_subject").out, alone);
  EXPECT_EQ(profiled("sh -c 'kokkos_subject " + flag + "'").out, alone);
}

TEST(KokkosGpuRunTests, FencesAreKeptAndReported) {
  const Profiled result = profiled("kokkos_gpu_stand_in");
  EXPECT_EQ(result.out, "fences kept\nfence\n");
  EXPECT_TRUE(contains(squeezed(result.err), "Kokkos fences the GPU"));
  EXPECT_EQ(region_at(result.profile, {"main::{lambda(int)#1}"}).calls, 1U);
  EXPECT_EQ(region_at(result.profile, {"deep_copy a <- b (Host to Cuda)"}).bytes, 4096);
}

TEST(KokkosGpuRunTests, TheLibraryMayBeNamedDirectly) {
  const Outcome outcome =
      run(Scratch(), "KOKKOS_TOOLS_LIBS=" + attached_library + " kokkos_gpu_stand_in");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.err, "main::{lambda(int)#1}"));
}

// Kokkos from 3.7 on aborts if the two differ.
TEST(KokkosVariableRunTests, AScriptsOwnToolNeverMeetsLaptimes) {
  EXPECT_TRUE(contains(profiled("printenv KOKKOS_TOOLS_LIBS").out, "liblaptime_attach.so"));
  EXPECT_EQ(profiled("printenv KOKKOS_PROFILE_LIBRARY").out, "");
  EXPECT_EQ(profiled("env KOKKOS_PROFILE_LIBRARY=own.so printenv KOKKOS_TOOLS_LIBS").out, "");
  EXPECT_EQ(profiled("printenv KOKKOS_TOOLS_LIBS", "", "KOKKOS_TOOLS_LIBS=own.so").out, "own.so\n");
}

#ifdef LAPTIME_MPIEXEC

/// The profile of each of two ranks.
std::vector<Profile> profile_two_ranks(const std::string& options) {
  const Scratch folder;
  // The settings are Open MPI's; other launchers ignore them.
  const Outcome outcome =
      run(folder,
          "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
          "OMPI_MCA_rmaps_base_oversubscribe=1 "
          "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo "
          "OMPI_MCA_plm=isolated " LAPTIME_MPIEXEC " -n 2 laptime run -o job.json " +
              options + " -- mpi_subject");
  EXPECT_EQ(outcome.out, "1 1\n") << outcome.err;
  return {Profile::load(folder / "job.rank0.json"), Profile::load(folder / "job.rank1.json")};
}

TEST(MpiRunTests, BlockingCallsCountAsWaiting) {
  const std::vector<Profile> ranks = profile_two_ranks("");
  for (const Profile& rank : ranks) {
    EXPECT_EQ(region_at(rank, {"MPI_Allreduce"}).calls, 10U);
    EXPECT_EQ(region_at(rank, {"MPI_Sendrecv"}).calls, 1U);
    EXPECT_EQ(rank.executors.at(0).regions.size(), 3U);
  }
  EXPECT_EQ(region_at(ranks[1], {"MPI_Send"}).calls, 1U);
  const Region wait = region_at(ranks[0], {"MPI_Wait"});
  EXPECT_GT(wait.wait_ms, 0.5 * wait.host.total_ms);
  EXPECT_LE(wait.wait_ms, wait.host.total_ms);
  EXPECT_GT(wait.wait_ms, 10);
}

TEST(MpiRunTests, CanBeLeftOut) {
  for (const Profile& rank : profile_two_ranks("--without mpi"))
    EXPECT_TRUE(rank.executors.empty());
}

#endif

}  // namespace
}  // namespace laptime::test
