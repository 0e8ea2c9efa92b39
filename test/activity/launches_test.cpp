#include "model/activity/launches.hpp"

#include <gtest/gtest.h>

namespace laptime::test {
namespace {

constexpr std::uint32_t ring_calls = 8192;

ActivityRecord launching_call(std::uint32_t id, std::int64_t start_ns = 100,
                              std::int64_t end_ns = 200) {
  ActivityRecord call;
  call.id = id;
  call.thread = 7;
  call.start_ns = start_ns;
  call.end_ns = end_ns;
  return call;
}

TEST(LaunchesTests, ALaunchIsKnownOnlyOnceItsCallHasCome) {
  detail::Launches launches;
  launches.note_tag(5, 42);
  EXPECT_EQ(launches.find(5), nullptr);
  launches.note_call(launching_call(5));
  launches.note_call(launching_call(5, 110, 120));
  const detail::LaunchCall* const launch = launches.find(5);
  ASSERT_NE(launch, nullptr);
  EXPECT_EQ(std::tuple(launch->tag, launch->thread, launch->middle_ns), std::tuple(42U, 7U, 150));
  EXPECT_EQ(launches.find(6), nullptr);
}

TEST(LaunchesTests, ACallThatComesAfterItsPageHasGoneKeepsItsTag) {
  detail::Launches launches(ring_calls);
  launches.note_tag(5, 42);
  EXPECT_EQ(launches.note_call(launching_call(5 + ring_calls)).tag, 0U);
  launches.note_tag(6, 43);
  for (const std::uint32_t id : {7, 8, 9}) launches.note_call(launching_call(id));
  EXPECT_NE(launches.find(7), nullptr);

  launches.limit_late_calls(4);
  EXPECT_EQ(launches.find(7), nullptr);
  EXPECT_EQ(launches.note_call(launching_call(5)).tag, 42U);
  EXPECT_EQ(launches.note_call(launching_call(6)).tag, 43U);
  EXPECT_NE(launches.find(5), nullptr);
  EXPECT_NE(launches.find(5 + ring_calls), nullptr);
}

TEST(LaunchesTests, IdsMayWrapAround) {
  detail::Launches launches(ring_calls);
  const std::uint32_t before = 5 - ring_calls;
  launches.note_call(launching_call(before));
  EXPECT_NE(launches.find(before), nullptr);
  launches.note_call(launching_call(5));
  EXPECT_NE(launches.find(5), nullptr);
  EXPECT_EQ(launches.find(before), nullptr);
}

TEST(LaunchesTests, WithoutALimitNoCallIsReplaced) {
  detail::Launches launches;
  const auto ids = {1U, 1U + (1U << 20), 1U + (1U << 31), ~0U};
  for (const std::uint32_t id : ids) launches.note_call(launching_call(id));
  for (const std::uint32_t id : ids) EXPECT_NE(launches.find(id), nullptr) << id;
}

}  // namespace
}  // namespace laptime::test
