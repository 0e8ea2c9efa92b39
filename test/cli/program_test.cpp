#include <laptime/core/matrix_market.hpp>

#include "reports/sample.hpp"
#include "support/checks.hpp"
#include "support/closed_pipe.hpp"

namespace laptime::test {
namespace {

class ProgramTests : public testing::Test {
 protected:
  ProgramTests() {
    folder.write("a.mtx",
                 "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 2\n1 2 1\n2 2 4\n");
    folder.write("b.mtx", "%%MatrixMarket matrix array real general\n2 1\n4\n8\n");
  }

  Outcome laptime(const std::string& arguments, int expected_status = 0) const {
    Outcome outcome = run(folder, "laptime " + arguments);
    EXPECT_EQ(outcome.status, expected_status) << arguments << '\n' << outcome.out << outcome.err;
    return outcome;
  }

  testing::AssertionResult refuses(const std::string& arguments, const std::string& message) const {
    return contains(laptime(arguments, 2).err, message);
  }

  Scratch folder;
};

TEST_F(ProgramTests, HelpVersionAndDevices) {
  EXPECT_TRUE(contains(laptime("--help").out, "solve"));
  EXPECT_TRUE(contains(laptime("solve --help").out, "--tolerance"));
  EXPECT_TRUE(contains(laptime("--version").out, "laptime 0."));
  const std::string devices = laptime("devices").out;
  for (const char* part : {"host", "GB/s measured", "cuda", "hip"})
    EXPECT_TRUE(contains(devices, part));
}

TEST_F(ProgramTests, SolvesPrintsAndSavesEveryFormat) {
  const Outcome outcome = laptime(
      "solve poisson3d:16 --output run.html --output run.trace.json --output run.json --output "
      "run.csv");
  for (const char* part : {"executor ", "converged in", "time ", "  iteration", "    spmv", "GB/s"})
    EXPECT_TRUE(contains(outcome.out, part));
  EXPECT_EQ(outcome.out.find("executor   host") != std::string::npos,
            outcome.out.find("no GPU") != std::string::npos);
  EXPECT_EQ(outcome.err, "");

  const Profile profile = Profile::load(folder / "run.json");
  const auto text = [&](const char* key) { return profile.metadata.at(key).text(); };
  EXPECT_EQ(text("rows") + ' ' + text("nonzeros") + ' ' + text("solver") + ' ' + text("converged"),
            "4096 27136 cg true");
  EXPECT_LE(std::stod(text("relative_residual")), 1e-8);
  // Neither the warm-up nor the set-up is in the timed solve.
  EXPECT_EQ(region_at(profile, {"solve"}).calls, 1U);
  EXPECT_EQ(std::to_string(region_at(profile, {"solve", "iteration"}).calls), text("iterations"));
  EXPECT_EQ(std::to_string(profile.residuals.size()), text("iterations"));
  EXPECT_GT(std::stod(text("solve_ms")), 0);
  EXPECT_GT(profile.executors[0].hardware.bandwidth_gbs, 0);

  EXPECT_TRUE(contains(
      laptime("report run.json --all --output b.html --output b.trace.json --output b.csv").out,
      printed(profile)));
  for (const std::string ending : {".html", ".trace.json", ".csv"}) {
    EXPECT_TRUE(read_file(folder / ("run" + ending)) == read_file(folder / ("b" + ending)))
        << ending;
  }
}

TEST_F(ProgramTests, ReadsStandardInputAndARightHandSideAndWritesTheSolution) {
  EXPECT_TRUE(contains(
      laptime("solve - --rhs b.mtx --solver gmres --preconditioner none --solution x.mtx < a.mtx")
          .out,
      "gmres, preconditioner none"));
  const std::vector<double> x = read_matrix_market_vector(folder / "x.mtx");
  EXPECT_NEAR(x.at(0), 1, 1e-9);
  EXPECT_NEAR(x.at(1), 2, 1e-9);
}

TEST_F(ProgramTests, AnOverheadBudgetSamples) {
  laptime("solve poisson2d:32 --overhead 0.1 --output run.json");
  const Region dot = region_at(Profile::load(folder / "run.json"), {"solve", "iteration", "dot"});
  EXPECT_LT(dot.timed_calls, dot.calls);
}

TEST_F(ProgramTests, ASolveThatFailsStillWritesItsProfile) {
  EXPECT_TRUE(contains(laptime("solve poisson2d:20 --max-iterations 3 --output run.json", 1).out,
                       "not converged: reached the iteration limit after 3"));
  EXPECT_EQ(Profile::load(folder / "run.json").metadata.at("converged").text(), "false");
}

TEST_F(ProgramTests, ABadPathIsRefusedBeforeTheSolve) {
  for (const char* option :
       {"--output no/run.json", "--output run.xml", "--solution no/x.mtx", "--solution ./a.mtx"}) {
    const Outcome outcome = laptime(std::string("solve a.mtx ") + option, 2);
    EXPECT_TRUE(contains(outcome.err, "cannot write"));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(ProgramTests, SaysWhenATraceIsEmpty) {
  sample_profile({sample_region("a", 1)}).save(folder / "plain.json");
  EXPECT_TRUE(contains(laptime("report plain.json -o a.trace.json").out, "has no timeline"));
}

TEST_F(ProgramTests, BadInputIsNamed) {
  EXPECT_TRUE(refuses("solve a.mtx -o ./a.json -o a.json", "named twice"));
  EXPECT_TRUE(refuses("", "solve"));
  EXPECT_TRUE(refuses("slove a.mtx", "slove"));
  EXPECT_TRUE(refuses("solve", "MATRIX"));
  EXPECT_TRUE(refuses("solve absent.mtx", "absent.mtx: No such file"));
  EXPECT_TRUE(refuses("solve b.mtx", "not square"));
  EXPECT_TRUE(refuses("solve poisson2d:3 --rhs b.mtx", "has 2 entries, but the matrix has 9 rows"));
  EXPECT_TRUE(refuses("solve poisson2d:ten", "whole number"));
  EXPECT_TRUE(refuses("solve poisson3d:100000", "limit"));
  EXPECT_TRUE(refuses("solve a.mtx --solver lu", "lu"));
  EXPECT_TRUE(refuses("solve a.mtx --tolerance nan", "--tolerance"));
  EXPECT_TRUE(refuses("solve a.mtx --overhead 200", "--overhead"));
  EXPECT_TRUE(refuses("report a.mtx", "a.mtx is not a laptime profile"));
  EXPECT_TRUE(refuses("diff . .", "holds no .json profile"));
}

TEST_F(ProgramTests, AMissingDeviceIsADeviceFailure) {
  const Outcome outcome =
      run(folder, "CUDA_VISIBLE_DEVICES=-1 laptime solve a.mtx --executor cuda");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(contains(outcome.err, "CUDA"));
}

TEST_F(ProgramTests, ReportJoinsRanksFromFiles) {
  for (const int rank : {0, 1})
    sample_profile({sample_region("step", 10 + 20 * rank)}, rank)
        .save(folder / ("rank" + std::to_string(rank) + ".json"));
  EXPECT_TRUE(contains(squeezed(laptime("report rank*.json").out),
                       "step 2/2 10.0 ms 20.0 ms 30.0 ms 1 50%"));
}

TEST_F(ProgramTests, DiffFailsOnARegressionInFilesOrFolders) {
  for (const std::string side : {"old", "new"}) {
    std::filesystem::create_directory(folder / side);
    for (const int repeat : {0, 1, 2}) {
      const Profile profile =
          sample_profile({sample_region("step", (side == "old" ? 100 : 120) + repeat)});
      for (const char* ending : {".json", ".trace.json"})
        profile.save(folder / side / (std::to_string(repeat) + ending));
    }
  }
  EXPECT_TRUE(contains(laptime("diff old/0.json new/0.json").out, "noise is unknown"));
  EXPECT_TRUE(contains(squeezed(laptime("diff old new --fail-above 5", 1).out),
                       "step slower 101 ms 121 ms +19.8%"));
  laptime("diff old new --fail-above 25");
  laptime("diff new old --fail-above 5");
}

TEST_F(ProgramTests, AClosedPipeLosesNoProfile) {
  const Outcome outcome = run(folder, with_closed_pipe("laptime solve a.mtx -o run.json >&4"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_NE(Profile::load(folder / "run.json").find({"solve"}), nullptr);
  EXPECT_TRUE(refuses("report run.json >/dev/full", "cannot write to standard output"));
}

TEST_F(ProgramTests, OutputNamesTakeTheRankAndProcess) {
  const Outcome outcome = run(
      folder,
      "PMI_RANK=3 laptime solve a.mtx -o r%r.json -o %p.csv -o %%r.txt --solution x%r.mtx & wait; "
      "ls r3.json $!.csv %r.txt x3.mtx && laptime report r3.json -o all%r.txt && ls all0.txt");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(ProgramTests, ReportSkipsTracesAndCountsNoRankTwice) {
  for (const int rank : {0, 1}) {
    for (const char* ending : {".json", ".trace.json"})
      sample_profile({sample_region("step", 10)}, rank)
          .save(folder / ("rank" + std::to_string(rank) + ending));
  }
  const Outcome outcome = laptime("report rank*.json -o ranks.json");
  EXPECT_TRUE(contains(squeezed(outcome.out), "step 2 20.0 ms"));
  EXPECT_TRUE(contains(outcome.err, "skipped 2 .trace.json"));
  EXPECT_TRUE(refuses("report rank*.json", "rank0.json and ranks.json both hold rank 0"));
  EXPECT_TRUE(refuses("report rank0.json ./rank0.json", "given twice"));
  EXPECT_TRUE(refuses("report rank0.trace.json", "it is a trace"));
  std::filesystem::copy(folder / "rank0.json", folder / "again.json");
  EXPECT_TRUE(contains(laptime("report rank0.json again.json").err, "their times are summed"));
}

}  // namespace
}  // namespace laptime::test
