#include <laptime/core/matrix_market.hpp>

#include "support/checks.hpp"

namespace laptime::test {
namespace {

class SolveCommandTests : public testing::Test {
 protected:
  SolveCommandTests() {
    std::filesystem::create_directory(folder / "toy");
    write_matrix("toy/toy.mtx", "coordinate real symmetric\n2 2 3\n1 1 4\n2 1 -1\n2 2 4\n");
    write_matrix("toy/toy_b.mtx", "array real general\n2 2\n3\n3\n4\n-1\n");
    write_matrix("toy/toy_M.mtx", "coordinate complex general\n2 2 0\n");
    folder.write("toy/toy_names.txt", "a\nb\n");
    folder.write("toy/._toy.mtx", std::string("\0\5\26\7", 4));
  }

  void write_matrix(const std::string& name, const std::string& rest) const {
    folder.write(name, "%%MatrixMarket matrix " + rest);
  }

  /// Both output streams of a shell command.
  std::string shell(const std::string& command, int expected_status = 0) const {
    const Outcome outcome = run(folder, command);
    EXPECT_EQ(outcome.status, expected_status) << command << '\n' << outcome.out << outcome.err;
    return squeezed(outcome.out + outcome.err);
  }

  std::string solve(const std::string& arguments, int expected_status = 0) const {
    return shell("laptime solve --executor host " + arguments, expected_status);
  }

  void expect_solution(double first, double second) const {
    const std::vector<double> x = read_matrix_market_vector(folder / "x.mtx");
    EXPECT_NEAR(x.at(0), first, 1e-9);
    EXPECT_NEAR(x.at(1), second, 1e-9);
  }

  std::string saved(const char* key) const {
    return Profile::load(folder / "run.json").metadata.at(key).text();
  }

  Scratch folder;
};

TEST_F(SolveCommandTests, NumbersAreDecimalAndNeverEmpty) {
  for (const std::string option :
       {"--tolerance", "--max-iterations", "--restart", "--overhead", "--rhs-column"}) {
    for (const char* value : {" ''", " 0x10", " 5%", " 1,5"})
      EXPECT_TRUE(contains(solve("toy/toy.mtx " + (option + value), 2), option + " needs a"));
  }
  for (const char* command :
       {"diff a b --fail-above ''", "diff a b --min-ms ''", "diff --run a b --max-seconds ''",
        "report a --top 0x10", "report a --depth ''", "report a --min-share ''",
        "run --overhead 0x1 -- true"}) {
    EXPECT_TRUE(contains(shell(std::string("laptime ") + command, 2), " needs a "));
  }
  EXPECT_TRUE(contains(solve("toy/toy.mtx --max-iterations 2.5", 2), "a whole number"));
  EXPECT_TRUE(contains(solve("toy/toy.mtx --max-iterations 4294967297", 2), "at most 2147483647"));
  for (const std::string ten : {"010", "1e1"})
    EXPECT_TRUE(contains(solve("poisson2d:20 --max-iterations " + ten, 1), "after 10 iterations"));
}

TEST_F(SolveCommandTests, SaysThatItFellBack) {
  write_matrix("a.mtx", "coordinate real symmetric\n3 3 4\n1 1 2\n2 1 -1\n2 2 2\n3 1 1\n");
  write_matrix("b.mtx", "array real general\n3 1\n0\n0\n1\n");
  EXPECT_TRUE(contains(solve("a.mtx --rhs b.mtx -o run.json"), "gmres took over result converged"));
  EXPECT_EQ(saved("solver") + ' ' + saved("fallback"), "bicgstab gmres");
  EXPECT_TRUE(contains(solve("a.mtx --rhs b.mtx --solver bicgstab", 1), "try --solver gmres"));
}

TEST_F(SolveCommandTests, SaysThatItScaledTheRows) {
  write_matrix("a.mtx", "coordinate real symmetric\n2 2 3\n1 1 1e30\n2 1 -1\n2 2 2\n");
  write_matrix("b.mtx", "array real general\n2 1\n1e30\n0\n");
  EXPECT_TRUE(contains(solve("a.mtx --rhs b.mtx --solution x.mtx"), "the rows were scaled"));
  expect_solution(1, 0.5);
  EXPECT_TRUE(contains(solve("a.mtx --rhs b.mtx --max-iterations 1", 1),
                       ", but row-scaled residual 5.00e-01"));
}

TEST_F(SolveCommandTests, TheToleranceThatItSuggestsIsReached) {
  const std::string output = solve("poisson2d:9 --tolerance 1e-19 -o run.json", 1);
  EXPECT_TRUE(contains(output, "not converged: stagnated after"));
  EXPECT_EQ(saved("stop_reason"), "stagnated");
  const std::size_t advice = output.find("try --tolerance");
  ASSERT_NE(advice, std::string::npos) << output;
  solve("poisson2d:9 " + output.substr(advice + 4, output.find(',', advice) - advice - 4));
}

TEST_F(SolveCommandTests, TakesTheFirstOrAChosenRightHandSide) {
  EXPECT_TRUE(contains(solve("toy/toy.mtx --rhs toy/toy_b.mtx --solution x.mtx"), "column 1 of 2"));
  expect_solution(1, 1);
  solve("toy/toy.mtx --rhs toy/toy_b.mtx --rhs-column 2 --solution x.mtx");
  expect_solution(1, 0);
  EXPECT_TRUE(contains(solve("toy/toy.mtx --rhs toy/toy_b.mtx --rhs-column 3", 2), "no column 3"));
  EXPECT_TRUE(contains(solve("toy/toy.mtx --rhs toy/toy_b.mtx --rhs-column 0", 2), "at least 1"));
  EXPECT_TRUE(contains(solve("toy/toy.mtx --rhs-column 2", 2), "requires --rhs"));
}

TEST_F(SolveCommandTests, TheDigestFollowsTheEntriesAndNotTheFiles) {
  const auto digest = [&](const std::string& arguments) {
    solve(arguments + " -o run.json");
    return saved("input_digest");
  };
  write_matrix("same.mtx", "array real general\n2 2\n4\n-1\n-1\n4\n");
  write_matrix("other.mtx", "array real general\n2 2\n4\n1\n1\n4\n");
  write_matrix("ones.mtx", "array integer general\n2 1\n1\n1\n");
  const std::string toy = digest("toy/toy.mtx");
  EXPECT_EQ(toy, "f77ec39ee068a9b0");
  EXPECT_EQ(digest("same.mtx --rhs ones.mtx"), toy);
  EXPECT_NE(digest("other.mtx"), toy);
  EXPECT_NE(digest("toy/toy.mtx --rhs toy/toy_b.mtx"), toy);
}

#if LAPTIME_HAS_LIBARCHIVE
TEST_F(SolveCommandTests, FindsTheMatrixAndItsRightHandSideInAnArchive) {
  shell(
      "tar czf first.tar.gz toy/toy.mtx toy/toy_b.mtx && "
      "tar czf last.tar.gz toy/._toy.mtx toy/toy_* toy/toy.mtx && "
      "tar cf flat.tar -C toy toy_b.mtx toy_M.mtx toy.mtx");
  for (const std::string archive : {"first.tar.gz", "last.tar.gz", "flat.tar"}) {
    const std::string output = solve(archive + " --solution x.mtx");
    EXPECT_TRUE(contains(output, "toy.mtx): 2 rows, 4 nonzeros"));
    EXPECT_TRUE(contains(output, "toy_b.mtx: add --rhs " + archive));
    expect_solution(1.0 / 3, 1.0 / 3);
  }
  shell("cat last.tar.gz | laptime solve - --executor host --rhs last.tar.gz --solution x.mtx");
  expect_solution(1, 1);
}

TEST_F(SolveCommandTests, AnArchiveThatWillNotDoIsExplained) {
  write_matrix("other.mtx", "array real general\n1 1\n1\n");
  shell(
      "tar czf none.tgz toy/toy_names.txt && tar czf two.tgz other.mtx -C toy toy.mtx && "
      "tar czf complex.tgz toy/toy_M.mtx && tar czf all.tgz toy && head -c -4 all.tgz > cut.tgz && "
      "tar cf one.tar toy/toy.mtx && head -c 560 one.tar > cut.tar");
  EXPECT_TRUE(
      contains(solve("none.tgz", 2), "no Matrix Market file (.mtx); it holds toy/toy_names.txt"));
  EXPECT_TRUE(contains(solve("two.tgz", 2), "several matrices"));
  EXPECT_TRUE(contains(solve("complex.tgz", 2), "complex.tgz(toy/toy_M.mtx):1: complex values"));
  EXPECT_TRUE(contains(solve("cut.tgz", 2), "the gzip file is cut off"));
  EXPECT_TRUE(contains(solve("cut.tar", 2), "cannot read cut.tar, a tar archive"));
  EXPECT_TRUE(contains(solve("one.tar --rhs one.tar", 2), "no right-hand side"));
}

TEST_F(SolveCommandTests, AMatrixThatCannotBeReadIsNotPassedOver) {
  shell(
      "mkdir g hb && gzip < toy/toy.mtx > g/g.mtx.gz && cp toy/toy.mtx g/g_M.mtx && "
      "touch hb/hb.rb && tar cf g.tar g && tar cf hb.tar hb");
  EXPECT_TRUE(contains(solve("g.tar", 2), "compressed again"));
  EXPECT_TRUE(contains(solve("hb.tar", 2), "Rutherford-Boeing"));
}

TEST_F(SolveCommandTests, AMatrixMayBeNamedLikeARightHandSide) {
  shell(
      "mkdir x_b && cp toy/toy.mtx x_b/x_b.mtx && cp toy/toy_b.mtx x_b/x_b_b.mtx && "
      "tar cf x.tar x_b");
  solve("x.tar --rhs x.tar --solution x.mtx");
  expect_solution(1, 1);
}

TEST_F(SolveCommandTests, LongNamesInAnArchiveGiveAShortMessage) {
  for (const std::size_t length : {3000, 5000}) {
    shell("tar cf long.tar --transform s/toy_names/" + std::string(length, 'a') +
          "/ toy/toy_names.txt");
    const std::string message = solve("long.tar", 2);
    EXPECT_LT(message.size(), 500U);
    EXPECT_EQ(message.find("more than 4096 bytes") != std::string::npos, length > 4096);
  }
}
#else
TEST_F(SolveCommandTests, WithoutLibarchiveAnArchiveIsNamed) {
  shell("tar czf toy.tar.gz toy");
  EXPECT_TRUE(contains(solve("toy.tar.gz", 2), "a tar archive; unpack it"));
}
#endif

}  // namespace
}  // namespace laptime::test
