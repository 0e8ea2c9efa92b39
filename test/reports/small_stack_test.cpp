#include <pthread.h>

#include <functional>
#include <laptime/profiling/diff.hpp>

#include "formats/formats.hpp"
#include "model/merge.hpp"
#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

constexpr std::size_t deepest_nesting = 1024;

void run_on_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  ASSERT_EQ(pthread_attr_init(&attributes), 0);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, std::size_t{128} * 1024), 0);
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
  EXPECT_EQ(pthread_join(thread, nullptr), 0);
  EXPECT_EQ(pthread_attr_destroy(&attributes), 0);
}

/// Two ranks. All regions are open, and only the innermost has a device time.
Profile deeply_nested(double ms) {
  Profile profile;
  for (const int rank : {0, 1}) {
    profile.append(sample_profile({}, rank));
    std::vector<Region>* level = &profile.executors.back().regions;
    for (std::size_t depth = 1; depth <= deepest_nesting; ++depth) {
      Region& region = level->emplace_back(sample_region("r" + std::to_string(depth), ms));
      region.open_calls = 1;
      if (depth == deepest_nesting) region.device = region.host;
      level = &region.children;
    }
  }
  return profile;
}

TEST(SmallStackTests, TheDeepestProfileIsMergedReportedAndCompared) {
  std::vector<Profile> before;
  std::vector<Profile> after;
  before.push_back(deeply_nested(10));
  after.push_back(deeply_nested(20));
  ExecutorProfile merged;
  std::ostringstream table, csv, html, diff;
  run_on_small_stack([&] {
    detail::Merger merger;
    for (const ExecutorProfile& executor : before[0].executors) merger.add(executor);
    merged = merger.merged();
    detail::write_table(table, before[0]);
    detail::write_csv(csv, before[0]);
    detail::write_html(html, before[0]);
    diff << compare(before, after);
  });
  std::vector<std::string> path;
  while (path.size() < deepest_nesting) path.push_back("r" + std::to_string(path.size() + 1));
  ASSERT_NE(merged.find(path), nullptr);
  EXPECT_EQ(merged.find(path)->calls, 2U);
  EXPECT_TRUE(contains(squeezed(table.str()), "r1024 [open] 2 20.0 ms 20.0 ms 100.0%"));
  EXPECT_TRUE(contains(csv.str(), "\"r1024\",1023,2,"));
  EXPECT_TRUE(contains(html.str(), "\"name\":\"r1024\",\"parentIndex\":1022"));
  EXPECT_TRUE(contains(squeezed(diff.str()), "r1024 slower 20.0 ms 40.0 ms"));
}

}  // namespace
}  // namespace laptime::test
