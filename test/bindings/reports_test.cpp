#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "bindings/fixture.hpp"

namespace laptime::test {
namespace {

class CReportTests : public CTest {
 protected:
  CReportTests() {
    std::filesystem::create_directory(folder_);
    laptime_executor_push(executor, "first");
    laptime_executor_pop(executor);
  }
  ~CReportTests() override { std::filesystem::remove_all(folder_); }

  std::string path(const char* name) const { return folder_ / name; }

  std::string text_of(const char* name) const {
    std::ostringstream text;
    text << std::ifstream(path(name)).rdbuf();
    return text.str();
  }

 private:
  const std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("laptime-c-" + std::to_string(getpid()));
};

TEST_F(CReportTests, OneFileHoldsSeveralExecutors) {
  const laptime_executor both[] = {executor, enabled_executor(LAPTIME_HOST, nullptr, "my label")};
  laptime_executor_push(both[1], "second");
  laptime_executor_pop(both[1]);
  laptime_profile profile;
  ASSERT_EQ(laptime_profile_create(&profile, both, 2), LAPTIME_OK);
  laptime_executor_destroy(both[1]);
  ASSERT_EQ(laptime_profile_save(profile, path("a.json").c_str()), LAPTIME_OK);
  for (const char* part : {"\"first\"", "\"second\"", "\"my label\""})
    EXPECT_TRUE(contains(text_of("a.json"), part)) << part;
  laptime_profile_destroy(profile);
}

TEST_F(CReportTests, MarksReachTheTimeline) {
  laptime_options options{};
  options.timeline = 1;
  laptime_enable(executor, &options);
  laptime_mark("restart");
  ASSERT_EQ(laptime_save(executor, path("a.trace.json").c_str()), LAPTIME_OK);
  EXPECT_TRUE(contains(text_of("a.trace.json"), "\"restart\""));
}

TEST_F(CReportTests, TheTableGoesToAFileOrABuffer) {
  FILE* file = std::fopen(path("table").c_str(), "w");
  EXPECT_EQ(laptime_print(executor, file), LAPTIME_OK);
  std::fclose(file);
  EXPECT_TRUE(contains(text_of("table"), "\nfirst "));
  file = std::fopen(path("table").c_str(), "r");
  EXPECT_EQ(laptime_print(executor, file), LAPTIME_FAILED);
  std::fclose(file);

  const CProfile profile(executor);
  char start[6];
  std::size_t length = 0;
  EXPECT_EQ(laptime_profile_table(profile.handle, start, sizeof start, &length), LAPTIME_OK);
  EXPECT_EQ(start, profile.table().substr(0, 5));
  EXPECT_GT(length, sizeof start);
}

TEST_F(CReportTests, ResetForgetsRegions) {
  ASSERT_TRUE(CProfile(executor).has("first"));
  laptime_reset(executor);
  EXPECT_FALSE(CProfile(executor).has("first"));
}

TEST_F(CReportTests, AnAutosaveSavesAtIntervalsAndKeepsADestroyedExecutor) {
  laptime_autosave autosave;
  EXPECT_EQ(laptime_autosave_create(&autosave, &executor, 1, path("no/a.json").c_str(), 0, 0),
            LAPTIME_BAD_INPUT);
  const std::string files = path("a.json") + " , " + path("a.csv");
  ASSERT_EQ(laptime_autosave_create(&autosave, &executor, 1, files.c_str(), 0.02, 0), LAPTIME_OK);
  for (int tries = 0; tries < 3000 && text_of("a.json").empty(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_TRUE(contains(text_of("a.json"), "\"first\""));
  laptime_executor_push(executor, "second");
  laptime_executor_pop(executor);
  EXPECT_EQ(laptime_autosave_save(autosave), LAPTIME_OK);
  EXPECT_TRUE(contains(text_of("a.csv"), "second"));
  laptime_executor_destroy(executor);
  EXPECT_EQ(laptime_autosave_destroy(autosave), LAPTIME_OK);
  EXPECT_TRUE(contains(text_of("a.json"), "\"second\""));
  EXPECT_TRUE(contains(text_of("a.json"), "\"exit\""));
}

}  // namespace
}  // namespace laptime::test
