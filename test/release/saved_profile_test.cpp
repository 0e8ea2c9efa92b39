// Profiles that earlier releases saved. The files never change.

#include <nlohmann/json.hpp>

#include "support/checks.hpp"

namespace laptime::test {
namespace {

std::filesystem::path version_1() { return program_folder() / "profile-version-1.json"; }

TEST(ReleaseTests, EveryValueOfAVersion1ProfileSurvivesLoading) {
  const auto values_by_place = [](const std::string& text) {
    return nlohmann::json::parse(text).flatten();
  };
  const nlohmann::json released = values_by_place(read_file(version_1()));
  const nlohmann::json loaded = values_by_place(Profile::load(version_1()).to_json());
  ASSERT_GT(released.size(), 700U);
  for (const auto& entry : released.items()) {
    ASSERT_TRUE(loaded.contains(entry.key())) << entry.key();
    EXPECT_EQ(loaded[entry.key()], entry.value()) << entry.key();
  }
}

TEST(ReleaseTests, AVersion1ProfileStillMeansTheSame) {
  const Profile profile = Profile::load(version_1());
  const std::string table = squeezed(printed(profile));
  EXPECT_TRUE(contains(table, "summed over 2 ranks"));
  EXPECT_TRUE(contains(table, "spmv 4000 ~99.6 ms ~99.6 ms ~79.5% ~12.0 ms ~482 ~80.3"));
  EXPECT_TRUE(contains(table, "partly timed 8 ~406 us?"));
  EXPECT_TRUE(contains(table, "assemble 4 6.00 ms 6.00 ms 100.0% 2.67"));
  const Scratch folder;
  profile.save(folder / "run.trace.json");
  EXPECT_TRUE(contains(read_file(folder / "run.trace.json"), "spmv_kernel<double>"));
}

}  // namespace
}  // namespace laptime::test
