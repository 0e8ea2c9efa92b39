#include <gtest/gtest.h>

#include <cstdlib>
#include <laptime/profiling/device_clock.hpp>

namespace laptime::test {
namespace {

const char* kept_reason(const std::string& text) {
  return ClockStatus::with_message(ClockStatus::Code::failed, "call", text).reason;
}

TEST(ClockStatusTests, AMessageOutlivesItsSource) {
  std::string text = "the queue was lost, and more than a string keeps inline";
  const ClockStatus status = ClockStatus::with_message(ClockStatus::Code::declined, "submit",
                                                       std::string_view(text).substr(0, 18));
  text.assign(text.size(), 'x');
  EXPECT_EQ(status.code, ClockStatus::Code::declined);
  EXPECT_STREQ(status.call, "submit");
  EXPECT_STREQ(status.reason, "the queue was lost");
}

TEST(ClockStatusTests, TheSameTextIsKeptOnce) {
  const void* first = kept_reason("again");
  EXPECT_STREQ(kept_reason("another"), "another");
  EXPECT_EQ(kept_reason("again"), first);
}

TEST(ClockStatusTests, ALongTextIsCut) {
  EXPECT_EQ(kept_reason(std::string(5000, 'a')), std::string(1024, 'a'));
}

TEST(ClockStatusTests, OnlySoManyTextsAreKept) {
  // The texts stay for the life of a process, so this takes a fresh one.
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto fill = [] {
    int kept = 0;
    for (int text = 0; text < 2000; ++text) {
      if (kept_reason(std::to_string(text)) == std::to_string(text)) ++kept;
    }
    std::fprintf(stderr, "%d kept; then %s; still %s", kept, kept_reason("new"), kept_reason("7"));
    std::_Exit(0);
  };
  EXPECT_EXIT(fill(), testing::ExitedWithCode(0), "1024 kept; then a further error; still 7");
}

}  // namespace
}  // namespace laptime::test
