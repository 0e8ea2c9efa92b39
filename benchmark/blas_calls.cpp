// Prints the nanoseconds of a call of dgemm, among eight shapes in turn. With no argument it makes
// one call only.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>

// NOLINTNEXTLINE(readability-identifier-naming): this is the name that Fortran gives.
extern "C" void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
                       const double*, const int*, const double*, const int*, const double*, double*,
                       const int*, std::size_t, std::size_t);

int main(int count, char** /*words*/) {
  const int attempts = count > 1 ? 500 : 1;
  const int calls = count > 1 ? 4096 : 1;
  const int sizes[]{10, 20, 30, 40, 50, 60, 70, 80};
  double data = 0;
  double best_ns = std::numeric_limits<double>::max();
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const auto begin = std::chrono::steady_clock::now();
    for (int call = 0; call < calls; ++call) {
      const int* n = &sizes[call % 8];
      dgemm_("N", "T", n, n, n, &data, &data, n, &data, n, &data, &data, n, 1, 1);
    }
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - begin;
    best_ns = std::min(best_ns, took.count() / calls);
  }
  std::printf("%f\n", best_ns);
}
