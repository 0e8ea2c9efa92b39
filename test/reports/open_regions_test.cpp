#include <algorithm>

#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

Region open_for(const std::string& name, double ms, std::vector<Region> children = {}) {
  Region region = sample_region(name, 9000, 1, std::move(children));
  region.open_calls = 1;
  region.open_ms = ms;
  return region;
}

/// What the table prints before its first empty line.
std::string opening(const Profile& profile) {
  const std::string text = printed(profile);
  return text.substr(0, text.find("\n\n") + 1);
}

TEST(OpenRegionTests, ComeFirstWithHowLongTheyHaveBeenOpen) {
  const Profile profile =
      sample_profile({open_for("solve", 5000, {sample_region("done", 1), open_for("halo", 1200)})});
  EXPECT_EQ(opening(profile),
            "Open regions:\n  solve > halo, open for 1.20 s (solve for 5.00 s)\n");
  EXPECT_EQ(opening(sample_profile({open_for("old", 0)})), "Open regions:\n  old\n");
  EXPECT_EQ(opening(sample_profile({sample_region("done", 1)})), "host (CPU)\n");
}

TEST(OpenRegionTests, ShowWhichRankIsElsewhere) {
  Profile all;
  for (int rank = 0; rank < 8; ++rank) {
    const Region region = rank == 6 ? sample_region("step", 1)
                          : rank == 3
                              ? open_for("step", 9000, {open_for("write", 8000)})
                              : open_for("step", 9000, {open_for("reduce", 7000 + 100 * rank)});
    all.append(sample_profile({region}, rank));
  }
  EXPECT_EQ(opening(all),
            "Open regions:\n"
            "  ranks 0-2, 4-5, 7: step > reduce, open for 7.00 s to 7.70 s (step for 9.00 s)\n"
            "  rank 3: step > write, open for 8.00 s (step for 9.00 s)\n"
            "  rank 6: no region is open\n");
}

TEST(OpenRegionTests, ThreadsAtDifferentDepthsAreEachShown) {
  Region task = open_for("task", 30, {open_for("lock", 20)});
  task.open_calls = 4;
  task.children[0].open_calls = 3;
  EXPECT_EQ(opening(sample_profile({task})),
            "Open regions:\n  task, open for 30.0 ms\n"
            "  task > lock, 3 threads, open for 20.0 ms (task for 30.0 ms)\n");
}

TEST(OpenRegionTests, StayShortHoweverManyRanksOrLevels) {
  Profile all;
  for (int rank = 0; rank < 2000; ++rank) {
    const std::string name = rank == 1234 ? "odd one" : "in " + std::to_string(rank % 50);
    all.append(sample_profile({open_for(name, 10)}, rank));
  }
  const std::string text = opening(all);
  EXPECT_EQ(std::count(text.begin(), text.end(), '\n'), 12);
  for (const char* part :
       {"ranks 0, 50, 100, 150, 200, 250 and 34 more: in 0,", "rank 1234: odd one", "41 more"}) {
    EXPECT_TRUE(contains(text, part));
  }
  Region deep = open_for("\x1b[2J", 0);
  for (int level = 1; level < 100; ++level) deep = open_for("r", 0, {deep});
  EXPECT_EQ(opening(sample_profile({deep})),
            "Open regions:\n  r > (94 more) > r > r > r > r > \\x1b[2J\n");
}

}  // namespace
}  // namespace laptime::test
