#include <algorithm>
#include <map>

#include "attach/profiled.hpp"
#include "blas/routines.hpp"

namespace laptime::test {
namespace {

namespace blas = attach::blas;

TEST(RunBlasTests, EveryKindOfArgumentAndResultPassesThroughARealLibrary) {
  const std::string command = "real_blas_subject libopenblas.so.0";
  const Outcome alone = run(Scratch(), command);
  if (alone.status == 77) GTEST_SKIP() << "OpenBLAS is not installed";
  EXPECT_EQ(alone.out, "-10 28, -21 88, 30, 3\n1.25 1.5, 60.5 556.5\n1.25 1.5 0, 2\n2 5 0\n");
  const Profiled result = profiled(command);
  EXPECT_EQ(result.out, alone.out);
  const std::map<std::string, double> flops{{"cdotu 2", 16},      {"zdotu 3", 24},
                                            {"sdot 4", 8},        {"idamax 3", 0},
                                            {"srot 2", 12},       {"dgemm NT 2x3x4", 48},
                                            {"dgesv 2x1", 11},    {"dpotrf L 2", 0},
                                            {"dgeevx NNNN 2", 0}, {"dgeevx (workspace query)", 0}};
  ASSERT_EQ(result.profile.executors.at(0).regions.size(), flops.size()) << result.err;
  for (const auto& [name, expected] : flops) {
    const Region region = region_at(result.profile, {name});
    EXPECT_EQ(region.calls, 1U) << name;
    EXPECT_EQ(region.flops, expected) << name;
    EXPECT_TRUE(region.children.empty()) << name;
  }
  EXPECT_EQ(result.sum("dgemm").bytes, 8 * (2 * 4 + 4 * 3 + 2 * 2 * 3));
  EXPECT_EQ(region_at(result.profile, {"cdotu 2"}).precision, "fp32");
  EXPECT_EQ(region_at(result.profile, {"zdotu 3"}).precision, "fp64");
}

TEST(RunBlasTests, PeaksAreMeasuredOnceForTheLibrarysThreads) {
  const std::string command = "real_blas_subject libopenblas.so.0";
  if (run(Scratch(), command).status == 77) GTEST_SKIP() << "OpenBLAS is not installed";
  const Scratch cache;
  const auto with_cache = [&](const std::string& folder) {
    return profiled(command, "", "OPENBLAS_NUM_THREADS=1 XDG_CACHE_HOME=" + folder);
  };
  const Profiled first = with_cache(cache.path());
  const ArithmeticPeaks peaks = first.profile.executors.at(0).hardware.gflops;
  EXPECT_GT(peaks.fp64, 0) << first.err;
  EXPECT_EQ(peaks.threads, 1);
  EXPECT_TRUE(contains(first.err, "as measured for 1 thread"));
  EXPECT_EQ(with_cache(cache.path()).profile.executors.at(0).hardware.gflops.fp64, peaks.fp64);

  const Profiled without = with_cache(cache.write("file", ""));
  EXPECT_EQ(without.status, 0);
  EXPECT_TRUE(contains(squeezed(without.err), "there is nowhere to keep them"));
}

TEST(RunBlasTests, ARefusedCallHasNoWorkAndHidesNoLaterOne) {
  for (const std::string way : {"refused", "throw", "longjmp"}) {
    const Profiled result = profiled("process_subject " + way);
    EXPECT_EQ(result.status, 0) << way << result.err;
    EXPECT_EQ(result.out, way == "throw" ? "caught\n" : "");
    EXPECT_EQ(region_at(result.profile, {"dgetrf 10x10"}).flops, 0) << way;
    EXPECT_EQ(region_at(result.profile, {"dgetrf 100x100"}).flops, 661'750) << way;
  }
}

TEST(RunBlasTests, ShapesAreBoundedAndTotalsStayExact) {
  const Profiled result = profiled("process_subject threads");
  double flops = 0;
  for (std::int64_t n = 1; n <= 1000; ++n) {
    const std::int64_t of_one_call = (4 * n * n * n - 3 * n * n + 5 * n) / 6;
    flops += 4 * static_cast<double>(of_one_call);
  }
  EXPECT_EQ(result.sum("dgetrf").calls, 4000U);
  EXPECT_EQ(result.sum("dgetrf").flops, flops);
  EXPECT_LT(result.sum("dgetrf").regions, 64U + 10);
  EXPECT_GT(result.sum("dgetrf (other, 10-100 MFLOP)").calls, 0U);
}

TEST(RunBlasTests, CountsAreThoseOfLapackWorkingNote41) {
  const auto flops = [](blas::Counter count, const blas::Problem& problem) {
    return blas::flops_of(count(problem), false);
  };
  EXPECT_EQ(flops(blas::gesv, {0, 100, 0, 1}), 681'650);
  EXPECT_EQ(flops(blas::potrf, {0, 100}), 338'350);
  EXPECT_EQ(flops(blas::potrs, {0, 100, 0, 3}), 60'000);
  EXPECT_EQ(flops(blas::geqrf, {200, 100}), 3'363'800);
  EXPECT_EQ(flops(blas::ormqr, {20, 10, 5}), 4000 - 500 + 150);
  EXPECT_EQ(flops(blas::syrk, {0, 10, 4}), 440);
  EXPECT_EQ(flops(blas::trmm, {6, 10}), 360);
  EXPECT_EQ(flops(blas::trmm, {6, 10, 0, 0, 0, 0, false}), 600);
  EXPECT_EQ(flops(blas::trmv, {0, 7}), 49);
  EXPECT_EQ(flops(blas::trtri, {0, 6}), 216 / 3 + 2 * 6 / 3);
  EXPECT_EQ(flops(blas::getri, {0, 6}), 4 * 216 / 3 - 36 + 5 * 6 / 3);
  EXPECT_EQ(flops(blas::potri, {0, 6}), 2 * 216 / 3 + 36 / 2 + 5 * 6 / 6);
  EXPECT_EQ(blas::flops_of(blas::gemm({2, 3, 4}), true), 8 * 2 * 3 * 4);
  EXPECT_EQ(blas::flops_of(blas::potrf({0, 6}), true), 4 * 216 / 3 + 3 * 36 + 5 * 6 / 3);
  EXPECT_EQ(blas::gesv({0, 7, 0, 2}).elements, 2 * (49 + 14));
}

TEST(RunBlasTests, ABandHasTheEntriesThatCountingThemGives) {
  for (int all = 0; all < 6 * 6 * 7 * 7; ++all) {
    const int m = all % 6 + 1;
    const int n = all / 6 % 6 + 1;
    const int below = all / 36 % 7;
    const int above = all / 252;
    int entries = 0;
    for (int row = 0; row < m; ++row) {
      for (int column = 0; column < n; ++column)
        entries += row - column <= below && column - row <= above;
    }
    const blas::Problem band{1.0 * m, 1.0 * n, 0, 0, 1.0 * below, 1.0 * above};
    ASSERT_EQ(blas::gbmv(band).multiplications, entries) << all;
  }
}

/// The parameters of the first declaration that follows `start`, in small letters.
std::vector<std::string> parameters_after(const std::string& header, const std::string& start) {
  const std::size_t found = header.rfind(start);
  if (found == std::string::npos) return {};
  const std::size_t begin = found + start.size();
  std::string list = header.substr(begin, header.find_first_of("#)", begin) - begin);
  std::transform(list.begin(), list.end(), list.begin(), tolower);
  std::vector<std::string> parameters;
  std::istringstream stream(list);
  for (std::string parameter; std::getline(stream, parameter, ',');)
    parameters.push_back(squeezed(parameter));
  return parameters;
}

/// Its letter in the table of routines. Scalars and options are told by type, the rest by name.
char role_of(const std::string& parameter, const blas::Routine& routine) {
  const std::size_t name_begins = parameter.find_last_of(" *", parameter.size() - 2) + 1;
  const std::string name = parameter.substr(name_begins, parameter.size() - name_begins - 1);
  const bool is_lapack = routine.kind == blas::Kind::lapack;
  const auto has = [&](const char* part) { return parameter.find(part) < name_begins; };
  if (name == "side") return 'S';
  if (has("char") || (has("cblas_") && !has("cblas_int"))) return 'O';
  const std::map<std::string, char> roles{
      {"m", 'm'},  {"n", 'n'},     {"k", 'k'},      {"nrhs", 'r'},   {"kl", 'l'},
      {"ku", 'u'}, {"lwork", 'w'}, {"lrwork", 'w'}, {"liwork", 'w'}, {"info", 'i'}};
  const auto role = roles.find(name);
  const bool is_result = is_lapack && !has("const") && name != "info";
  if (role != roles.end() && !is_result) return role->second;
  return !is_lapack && !has("*") && (has("float") || has("double")) ? 'b' : '.';
}

TEST(RunBlasTests, TheTableOfRoutinesAgreesWithTheLibrariesHeaders) {
  const Outcome headers = run(Scratch(), "cat /usr/include/lapack.h /usr/include/*/cblas-netlib.h");
  if (headers.status != 0) GTEST_SKIP() << "libblas-dev and liblapacke-dev are not installed";
  std::string undeclared;
  for (const blas::Routine& routine : blas::routines) {
    const bool is_lapack = routine.kind == blas::Kind::lapack;
    for (const char precision : routine.precisions) {
      std::string name(routine.name);
      name[name.find('?')] = precision;
      const bool stores_result = routine.kind == blas::Kind::complex_result;
      std::vector<std::string> parameters = parameters_after(
          headers.out, is_lapack ? "void LAPACK_" + name + "_base("
                                 : " cblas_" + name + (stores_result ? "_sub(" : "("));
      if (parameters.empty()) parameters = parameters_after(headers.out, "LAPACK_" + name + "(");
      if (parameters.empty()) {
        undeclared += name + ' ';
        continue;
      }
      if (routine.kind == blas::Kind::matrix) parameters.erase(parameters.begin());
      if (stores_result) parameters.pop_back();
      std::string declared;
      for (const std::string& parameter : parameters) declared += role_of(parameter, routine);
      std::string listed(routine.arguments);
      std::replace(listed.begin(), listed.end(), 'a',
                   precision == 's' || precision == 'd' ? 'b' : '.');
      if (is_lapack) std::replace(listed.begin(), listed.end(), 'b', '.');
      EXPECT_EQ(listed, declared) << name;
    }
  }
  std::istringstream names(undeclared);
  for (std::string name; names >> name;) {
    EXPECT_TRUE(contains("axpby gemm3m gemmt gemmtr rotg", name.substr(1))) << "an extension";
  }
}

}  // namespace
}  // namespace laptime::test
