// The options of `laptime report`, and what it says of a job's files.

#include <algorithm>

#include "reports/sample.hpp"
#include "support/checks.hpp"

namespace laptime::test {
namespace {

class ReportCommandTests : public testing::Test {
 protected:
  /// 20 phases of 20 kernels each, of which the last are the longest.
  static Profile large(int rank = 0) {
    std::vector<Region> phases;
    for (int phase = 1; phase <= 20; ++phase) {
      std::vector<Region> kernels;
      for (int kernel = 1; kernel <= 20; ++kernel) {
        kernels.push_back(sample_region("kernel" + std::to_string(kernel), phase * kernel, 2));
        kernels.back().counters["cells"] = 5;
      }
      phases.push_back(sample_region("phase" + std::to_string(phase), 210 * phase, 1, kernels));
    }
    return sample_profile(phases, rank);
  }

  void save_rank(int rank, int ranks, const char* started) const {
    Profile profile = sample_profile({sample_region("work", 100)}, rank);
    RunInfo& run = profile.executors[0].run.emplace();
    run.ranks = ranks;
    run.started = started;
    run.wall_ms = 110;
    profile.save(folder / ("r" + std::to_string(rank) + ".json"));
  }

  Outcome report(const std::string& words) const { return run(folder, "laptime report " + words); }
  std::string of_large(const std::string& words) const {
    large().save(folder / "large.json");
    const Outcome outcome = report("large.json " + words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  static std::ptrdiff_t lines_in(const std::string& text) {
    return std::count(text.begin(), text.end(), '\n');
  }

  Scratch folder;
};

TEST_F(ReportCommandTests, ALargeProfileIsFoldedToEightyLines) {
  const std::string text = of_large("");
  EXPECT_LE(lines_in(text), 80);
  EXPECT_GT(lines_in(text), 70);
  EXPECT_TRUE(contains(text, " others "));
  EXPECT_TRUE(contains(text, " of 420 regions are listed"));
  EXPECT_TRUE(contains(squeezed(text), "kernel20 40 4.20 s 4.20 s 9.5%"));
}

TEST_F(ReportCommandTests, RoomIsNotFilledWithTinyRows) {
  Profile profile = large();
  profile.executors[0].regions.push_back(sample_region("nearly all", 1e8));
  profile.save(folder / "p.json");
  EXPECT_LT(lines_in(report("p.json").out), 40);
}

TEST_F(ReportCommandTests, ManyRanksFitTooAndLeadWithTheMaximumAndMean) {
  Profile job;
  for (int rank = 0; rank < 16; ++rank) {
    job.append(large(rank));
    job.executors.back().warnings = {std::string(500, 'w') + std::to_string(rank)};
    job.metadata["key" + std::to_string(rank)] = rank;
  }
  job.save(folder / "job.json");
  const std::string text = report("job.json").out;
  EXPECT_LE(lines_in(text), 80);
  EXPECT_TRUE(contains(squeezed(text), "Regions take at most 44.1 s of host time"));
  EXPECT_TRUE(contains(squeezed(text), "phase20 (+20) 16 4.20 s 4.20 s 9.5%"));
}

TEST_F(ReportCommandTests, AllAndFilesStayWhole) {
  EXPECT_EQ(of_large("--all"), printed(large()));
  EXPECT_GT(lines_in(printed(large())), 420);
  of_large("--depth 1 -o whole.txt");
  EXPECT_EQ(read_file(folder / "whole.txt"), printed(large()));
  EXPECT_EQ(lines_in(of_large("--format csv --top 2 -o other.csv")), 421);
  EXPECT_EQ(Profile::from_json(of_large("--format json")).to_json(), large().to_json());
}

TEST_F(ReportCommandTests, ByNamePrintsThatTableAlone) {
  EXPECT_EQ(
      squeezed(of_large("--by-name --top 2")),
      "Name Calls Total Self Self% kernel20 40 4.20 s 4.20 s 9.5% kernel19 40 3.99 s 3.99 s 9.0% ");
  EXPECT_EQ(lines_in(of_large("--by-name")), 41);
  EXPECT_TRUE(contains(of_large("--by-name --top 1 --format csv"), "\r\n\"kernel20\",40,"));
  EXPECT_TRUE(contains(of_large("--by-name --top 1 --format json"), "\"total_ms\": 4200.0"));
}

TEST_F(ReportCommandTests, DepthShareAndFilterChooseTheRows) {
  const std::string shallow = of_large("--depth 1");
  EXPECT_TRUE(contains(shallow, "\nphase1 (+20) "));
  EXPECT_FALSE(contains(shallow, "\n  kernel"));
  const std::string largest = squeezed(of_large("--min-share 9"));
  EXPECT_TRUE(contains(largest, "18 others 18 35.9 s 0 81.4%"));
  EXPECT_TRUE(contains(largest, "phase19 (+20) 1 3.99 s"));
  const std::string filtered = of_large("--filter 'PHASE3 > kernel7 '");
  EXPECT_TRUE(contains(squeezed(filtered), "phase3 1 630 ms 0 1.4% kernel7 2 21.0 ms"));
  EXPECT_FALSE(contains(filtered, "phase4"));
  EXPECT_TRUE(contains(of_large("--filter none"), "No region matches \"none\"."));
}

TEST_F(ReportCommandTests, NamesStayTextInMarkdown) {
  sample_profile({sample_region("a|b <i> *c* @d", 1)}).save(folder / "p.json");
  const std::string text = report("p.json --format markdown").out;
  EXPECT_TRUE(contains(text, "| Region | Calls | Host | Self | Share |\n|:--|--:|--:|--:|--:|\n"));
  EXPECT_TRUE(contains(text, "| a\\|b &lt;i&gt; \\*c\\* @&#8203;d | 1 |"));
}

TEST_F(ReportCommandTests, BadOptionsAreNamed) {
  of_large("");
  for (const std::string words :
       {"--top 0", "--top -1", "--depth x", "--min-share 101", "--min-share nan", "--format xml"}) {
    const Outcome outcome = report("large.json " + words);
    EXPECT_EQ(outcome.status, 2) << words;
    EXPECT_TRUE(contains(outcome.err, words.substr(0, words.find(' '))));
  }
}

TEST_F(ReportCommandTests, AMissingRankIsNamed) {
  for (const int rank : {0, 1, 3}) save_rank(rank, 0, "");
  EXPECT_TRUE(contains(report("r*.json").out, "Rank 2 is missing"));
  EXPECT_TRUE(contains(squeezed(report("r*.json --all").out), "work 3/4 "));
  EXPECT_TRUE(contains(report("r*.json --format csv").err, "Rank 2 is missing"));
  save_rank(2, 0, "");
  EXPECT_FALSE(contains(report("r*.json").out, "Warning"));
  save_rank(2, 6, "");
  EXPECT_TRUE(contains(report("r*.json").out, "Ranks 4-5 are missing"));
}

TEST_F(ReportCommandTests, FilesOfAnEarlierRunDoNotMergeSilently) {
  for (const int rank : {0, 1, 2, 3}) save_rank(rank, 4, "2026-03-01T12:00:00.000Z");
  EXPECT_FALSE(contains(report("r*.json").out, "Warning"));
  for (const int rank : {0, 1, 2}) save_rank(rank, 4, "2026-03-01T13:00:00.000Z");
  EXPECT_TRUE(contains(report("r*.json").out, "Rank 3 ended before rank 0 started"));
  for (const int rank : {0, 1}) save_rank(rank, 2, "2026-03-01T14:00:00.000Z");
  const std::string text = report("r*.json").out;
  EXPECT_TRUE(contains(text, "Skipped ranks 2-3, left from an earlier run"));
  EXPECT_TRUE(contains(text, " 2 ranks"));
}

}  // namespace
}  // namespace laptime::test
