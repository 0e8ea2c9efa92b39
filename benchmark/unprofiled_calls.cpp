// Prints the nanoseconds that a push and pop take in a program that nobody profiles.
// laptime_benchmarks runs it with the argument C or Fortran.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>
#include <string_view>

#include "binding_loops.hpp"

int main(int count, char** words) {
  constexpr int rounds = 2048;
  const bool is_in_c = count < 2 || std::string_view(words[1]) == "C";
  double best_ns = std::numeric_limits<double>::max();
  for (int attempt = 0; attempt < 2000; ++attempt) {
    const auto begin = std::chrono::steady_clock::now();
    if (is_in_c) laptime::bench::in_c(rounds, {});
#if LAPTIME_HAS_FORTRAN
    if (!is_in_c) eight_siblings_in_fortran(rounds);
#endif
    const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - begin;
    best_ns = std::min(best_ns, took.count() / (8 * rounds));
  }
  std::printf("%f\n", best_ns);
}
