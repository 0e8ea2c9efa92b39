#include <zlib.h>

#include <laptime/core/matrix_market.hpp>

#include "support/checks.hpp"

namespace laptime::test {
namespace {

const std::string general = "%%MatrixMarket matrix coordinate real general\n";

/// The matrix as "2x2: 1,1=5 2,2=7".
std::string read_text(const std::string& content) {
  const CsrData matrix = read_matrix_market(Scratch().write("m.mtx", content));
  matrix.validate();
  std::ostringstream text;
  text << matrix.rows << 'x' << matrix.columns << ':';
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index entry = matrix.row_offsets[row]; entry < matrix.row_offsets[row + 1]; ++entry) {
      text << ' ' << row + 1 << ',' << matrix.column_indices[entry] + 1 << '='
           << matrix.values[entry];
    }
  }
  return text.str();
}

testing::AssertionResult refused(const std::string& content, const std::string& message) {
  return throws<InputError>([&] { read_text(content); }, message);
}

std::string gzipped(const std::string& content) {
  const Scratch folder;
  gzFile file = gzopen((folder / "z").c_str(), "wb");
  gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
  gzclose(file);
  return read_file(folder / "z");
}

TEST(MatrixMarketTests, ReadsEveryFormatFieldAndSymmetry) {
  const auto read = [](const std::string& rest) {
    return read_text("%%MatrixMarket matrix " + rest);
  };
  EXPECT_EQ(read("coordinate integer symmetric\n2 2 2\n2 1 3\n2 2 4\n"), "2x2: 1,2=3 2,1=3 2,2=4");
  EXPECT_EQ(read("coordinate real symmetric\n3 3 2\n1 2 3\n3 1 4\n"),
            "3x3: 1,2=3 1,3=4 2,1=3 3,1=4");
  EXPECT_EQ(read("coordinate real skew-symmetric\n2 2 1\n2 1 3\n"), "2x2: 1,2=-3 2,1=3");
  EXPECT_EQ(read("coordinate pattern general\n1 3 2\n1 3\n1 1\n"), "1x3: 1,1=1 1,3=1");
  EXPECT_EQ(read("coordinate real general\n2 2 0\n"), "2x2:");
  EXPECT_EQ(read("array real general\n2 3\n1\n2\n0\n4 5 6"), "2x3: 1,1=1 1,3=5 2,1=2 2,2=4 2,3=6");
  EXPECT_EQ(read("array real symmetric\n2 2\n1\n2\n3\n"), "2x2: 1,1=1 1,2=2 2,1=2 2,2=3");
  EXPECT_EQ(read("array integer skew-symmetric\n3 3\n1\n2\n3\n"),
            "3x3: 1,2=-1 1,3=-2 2,1=1 2,3=-3 3,1=2 3,2=3");
}

TEST(MatrixMarketTests, FilesAsPeopleSaveThemReadLikeCleanOnes) {
  const std::string clean = general + "2 2 2\n1 1 5\n2 2 7\n";
  const std::string untidy =
      "%%matrixmarket  MATRIX\tCoordinate REAL General \n% note\n\n  2\t2   2 \n\n% more\n1 1 5 % "
      "five\n 2 2 7";
  for (const std::string& content : std::vector<std::string>{
           clean, "\xEF\xBB\xBF" + clean, "\n \t" + clean, clean.substr(1), untidy,
           "%%MatrixMarket matrix coordinate real general\r\n2 2 2\r\n1 1 5\r\n\r\n2 2 7\r\n",
           "%%MatrixMarket matrix coordinate real general\r2 2 2\r1 1 5\r2 2 7\r",
           general + "2 2 4\n2 2 3\n1 1 5\n2.0 2e0 5\n+2 2 -1\n", gzipped(clean)}) {
    EXPECT_EQ(read_text(content), "2x2: 1,1=5 2,2=7") << content;
  }
}

TEST(MatrixMarketTests, ReadsEverySpellingOfANumber) {
  EXPECT_EQ(read_text("%%MatrixMarket matrix array real general\n1 8\n.45 +1 1D-3 -.5d+1 2. 1E2 "
                      "1.5-100 1e-999"),
            "1x8: 1,1=0.45 1,2=1 1,3=0.001 1,4=-5 1,5=2 1,6=100 1,7=1.5e-100");
}

TEST(MatrixMarketTests, LinesMayStraddleTheReadBuffer) {
  std::string content = general + "1 1 400000\r\n";
  for (int entry = 0; entry < 400'000; ++entry)
    content += entry % 3 == 0 ? "1 1 1\r\n" : "1 1  1\r\n";
  EXPECT_EQ(read_text(content), "1x1: 1,1=400000");
  EXPECT_TRUE(refused(content + "1 1 1", "m.mtx:400003: more entries"));
}

TEST(MatrixMarketTests, ErrorsNameFileLineAndCause) {
  EXPECT_TRUE(refused("", "m.mtx:1: no Matrix Market banner"));
  EXPECT_TRUE(refused("%%MatrixMarket\u00A0matrix", "m.mtx:1: the line has a no-break space"));
  EXPECT_TRUE(refused("2 2 1\n1 1 1\n", "m.mtx:1: no Matrix Market banner"));
  EXPECT_TRUE(refused("\x1b[2J\n", "\\x1b[2J"));
  EXPECT_TRUE(
      refused("%%MatrixMarket matrix coordinate Complex hermitian\n", "m.mtx:1: complex values"));
  EXPECT_TRUE(refused("%%MatrixMarket matrix coordinate real odd\n", "not one of: general"));
  EXPECT_TRUE(refused(general + "% only\n", "m.mtx:2: the file is cut off"));
  EXPECT_TRUE(refused(general + "2 2 3\n1 1 1\n2 2 1\n",
                      "m.mtx:4: the file is cut off: it ends after 2 of 3"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1", "m.mtx:3: the value is missing"));
  EXPECT_TRUE(refused(general + "2 2 1\n3 1 1\n", "m.mtx:3: the row index 3 is out of range"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 0 1\n", "m.mtx:3: the column index 0 is out of range"));
  EXPECT_TRUE(refused(general + "2 2 1\n1.5 1 1\n", "not a whole number"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1,5\n", "use a decimal point"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1 2\n", "unexpected \"2\""));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 nan\n", "not finite"));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1e999\n", "not finite"));
  EXPECT_TRUE(refused(general + "2 2 2\n1 1 1e308\n1 1 1e308\n", "repeated entries add up"));
  EXPECT_TRUE(refused("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n",
                      "m.mtx:4: a symmetric or skew file holds one triangle"));
  EXPECT_TRUE(
      refused("%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n1 1 1\n", "diagonal"));
  const std::string whole = gzipped(general + "2 2 2\n1 1 5\n2 2 7\n");
  EXPECT_TRUE(refused(whole.substr(0, whole.size() - 4), "the gzip file is cut off"));
  EXPECT_TRUE(throws<InputError>([] { read_matrix_market(Scratch() / "absent.mtx"); },
                                 "absent.mtx: No such file"));
  EXPECT_TRUE(throws<InputError>([] { read_matrix_market(Scratch().path()); }, "Is a directory"));
}

TEST(MatrixMarketTests, SizesPastTheLimitsAreRefused) {
  EXPECT_TRUE(refused(general + "3000000000 3 1\n",
                      "m.mtx:2: the number of rows, 3000000000, is past the limit"));
  EXPECT_TRUE(refused(general + "3 3 99999999999999999999\n", "past the limit"));
  EXPECT_TRUE(refused(general + "900000000 900000000 1\n1 1 1\n", "empty rows"));
  EXPECT_TRUE(
      refused("%%MatrixMarket matrix array real general\n100000 100000\n", "past the limit"));
  EXPECT_TRUE(
      refused(general + std::string(2'000'000, '1'), "m.mtx:2: the line is longer than the limit"));
}

TEST(MatrixMarketTests, APromiseOfABillionEntriesAllocatesNothingForThem) {
  const std::size_t before = allocated_bytes();
  EXPECT_TRUE(
      refused(general + "1000000000 1000000000 1000000000\n1 1 1\n", "after 1 of 1000000000"));
  EXPECT_LT(allocated_bytes() - before, 4U << 20);
}

TEST(MatrixMarketTests, VectorsComeBackExactly) {
  const Scratch folder;
  const std::vector<double> values{0.1, 0, -1.0 / 3, 1e-310, 1.7e308};
  write_matrix_market(folder / "x.mtx", values);
  EXPECT_EQ(read_matrix_market_vector(folder / "x.mtx"), values);
  EXPECT_EQ(read_matrix_market_vector(folder.write("row.mtx", general + "1 3 1\n1 2 4\n")),
            (std::vector{0.0, 4.0, 0.0}));
  EXPECT_TRUE(throws<InputError>(
      [&] { read_matrix_market_vector(folder.write("m.mtx", general + "2 2 0\n")); },
      "expected a vector"));
}

TEST(MatrixMarketTests, ReadsVectorBannersAsEachWriterHasThem) {
  const auto read = [](const std::string& rest) {
    return read_matrix_market_vector(Scratch().write("b.mtx", "%%MatrixMarket vector " + rest));
  };
  for (const char* rest :
       {"array real general\n3\n0\n5\n0\n", "array real\n3 1\n0\n5\n0\n",
        "coordinate real general\n3\n1 0\n2 5\n3 0\n", "coordinate real general\n3 1\n2 5\n",
        "coordinate integer general\n3 1 1\n2 1 5\n"}) {
    EXPECT_EQ(read(rest), (std::vector{0.0, 5.0, 0.0})) << rest;
  }
  EXPECT_TRUE(
      throws<InputError>([&] { read("coordinate real general\n3\n1 5\n"); }, "after 1 of 3"));
  EXPECT_TRUE(throws<InputError>([&] { read("array real general\n3 2\n"); }, "one column, not 2"));
  EXPECT_TRUE(throws<InputError>([&] { read("array real symmetric\n1\n1\n"); }, "general"));
}

TEST(MatrixMarketTests, ReadsOneOfSeveralColumns) {
  const Scratch folder;
  const auto path = folder.write("b.mtx", general + "2 3 3\n1 1 4\n2 3 5\n2 3 1\n");
  EXPECT_EQ(read_matrix_market_column(path, 0), (std::vector{4.0, 0.0}));
  EXPECT_EQ(read_matrix_market_column(path, 2), (std::vector{0.0, 6.0}));
  for (const Index absent : {-1, 3})
    EXPECT_TRUE(throws<InputError>([&] { read_matrix_market_column(path, absent); }, "no column"));
}

TEST(MatrixMarketTests, OtherFormatsAreNamedAndTheirBytesNotShown) {
  using namespace std::string_literals;
  const std::string tar = "m.mtx"s + std::string(252, '\0') + "ustar\0"s + std::string(249, '\0');
  const std::vector<std::pair<std::string, std::string>> files{
      {"1 A TITLE    KEY\n   4   1   1   2   0\nRUA   2   2   2   0\n(11I7)\n", "a Harwell-Boeing"},
      {"A title\r\n 3 1 1 1\r\npsa 2 2 2 0\r\n", "a Harwell-Boeing"},
      {gzipped(tar + general), "a tar archive; unpack it"},
      {"PK\3\4\x14", "a zip archive"},
      {"MATLAB 5.0 MAT-file, Platform: GLNXA64", "a MATLAB file"},
      {"\0\x12\x7B\x50\0\0"s, "a PETSc binary file"},
      {"\x93NUMPY\1", "a NumPy file"},
      {"\xFF\xFE%\0%\0"s, "UTF-16"},
      {"\x7F"
       "ELF\2\1",
       "a binary file"},
      {std::string(2'000'000, '\0'), "a binary file"}};
  for (const auto& [content, name] : files)
    EXPECT_TRUE(refused(content, "m.mtx: no Matrix Market banner: this is " + name));
  EXPECT_TRUE(refused(general + "1 1 1\n\xC8\x01\xF0", "m.mtx:3: the row index (binary data"));
  EXPECT_EQ(read_text(general + "% M\xFCller \1\n1 1 1\n1 1 2\n"), "1x1: 1,1=2");
}

}  // namespace
}  // namespace laptime::test
