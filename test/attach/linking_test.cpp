// Rewriting export tables is no documented use of LD_AUDIT, so each way of linking is held here.

#include "attach/profiled.hpp"

namespace laptime::test {
namespace {

struct LinkingCase {
  const char* name;
  const char* command;
  const char* output;
  std::uint64_t calls;
};

class RunLinkingTests : public testing::TestWithParam<LinkingCase> {};

TEST_P(RunLinkingTests, EachCallIsSeenAndReachesItsOwnLibrary) {
  const LinkingCase& linking = GetParam();
  ASSERT_EQ(run(Scratch(), linking.command).out, linking.output);
  const Profiled result = profiled(linking.command);
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, linking.output);
  EXPECT_EQ(result.sum("ddot 3").calls, linking.calls);
  EXPECT_EQ(result.sum("ddot 3").flops, 6 * linking.calls);
  EXPECT_FALSE(contains(warnings_of(result.profile), "could not be watched"));
}

INSTANTIATE_TEST_SUITE_P(
    , RunLinkingTests,
    testing::Values(
        LinkingCase{"Lazy", "linked_lazily", "14 14 1\n", 2},
        LinkingCase{"Versioned", "linked_to_versions", "214 214 1\n", 2},
        LinkingCase{"BoundAtOnce", "linked_at_once", "14 14 1\n", 2},
        LinkingCase{"WithoutPlt", "linked_without_plt", "14 14 1\n", 2},
        LinkingCase{"AtAFixedAddress", "linked_at_fixed_address", "14 14 1\n", 2},
        LinkingCase{"LocalModuleThroughRunpath", "loading_subject local", "14", 1},
        LinkingCase{"DeeplyBound", "loading_subject deep", "14", 1},
        LinkingCase{"TwoLibrariesWithTheSameNames", "loading_subject two", "14 114 14 ", 3},
        LinkingCase{"LookUpOnAHandle", "loading_subject handle", "14", 1},
        LinkingCase{"ProbeAndWeakReference", "loading_subject probe", "14 0 0", 1},
        LinkingCase{"LoadedMoreOftenThanThereAreSlots", "loading_subject reload", "38400", 600},
        LinkingCase{"FromAConstructorAndItsThread",
                    "env CALL_WHILE_LOADING=1 loading_subject local", "14", 3}),
    [](const auto& linking) { return linking.param.name; });

TEST(RunLimitTests, WithTooManyLibrariesTheProgramWorksAndTheReportSaysSo) {
  const std::string library = program_folder() / "subjects/libtiny_blas_plain.so";
  const Profiled result =
      profiled("loading_subject copies", "",
               "for n in $(seq 0 299); do cp '" + library + "' copy$n.so; done;");
  EXPECT_EQ(result.out, "4200");
  EXPECT_LT(result.sum("ddot").calls, 300U);
  EXPECT_TRUE(contains(warnings_of(result.profile), "could not be watched"));
}

TEST(RunPreloadTests, TheUsersPreloadIsKeptAndWatched) {
  const std::string library = program_folder() / "subjects/libcaller_other.so";
  const std::string other_blas = program_folder() / "subjects/libtiny_blas_other.so";
  const Profiled result = profiled(
      "env CALL_WHILE_LOADING=1 linked_lazily", "",
      "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD='" + other_blas + " " + library + "'");
  EXPECT_EQ(result.out, "114 114 1\n");
  EXPECT_EQ(result.sum("ddot").calls, 4U);
}

TEST(RunModuleTests, TheyNeedOnlyTheCLibraryAndExportOnlyEntryPoints) {
  const Outcome needed =
      run(Scratch(), "readelf -d '" LAPTIME_MODULES "'/*.so | grep NEEDED | grep -o '\\[[^.]*'");
  EXPECT_TRUE(contains(needed.out, "[libc\n"));
  std::istringstream libraries(needed.out);
  for (std::string library; libraries >> library;) {
    if (library.rfind("[ld-linux", 0) == 0) continue;
    EXPECT_TRUE(contains("[libc [libm [libdl [libpthread [librt ", library + ' '));
  }
  const std::string exports = "nm -D --defined-only -j '" LAPTIME_MODULES "'/";
  EXPECT_EQ(run(Scratch(), exports + "liblaptime_audit.so").out,
            "la_objclose\nla_objopen\nla_version\n");
  const std::string attached = exports + "liblaptime_attach.so";
  EXPECT_TRUE(contains(run(Scratch(), attached).out, "laptime_attach_slots"));
  EXPECT_EQ(
      run(Scratch(), attached + " | grep -Ev '^(laptime_attach_|kokkosp_|InitializeInjection)'")
          .out,
      "");
}

}  // namespace
}  // namespace laptime::test
