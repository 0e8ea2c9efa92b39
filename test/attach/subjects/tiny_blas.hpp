#pragma once

#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming): these are the names that Fortran gives.
extern "C" {
double ddot_(const int* n, const double* x, const int* x_step, const double* y, const int* y_step);
double cblas_ddot(int n, const double* x, int x_step, const double* y, int y_step);
void dgetrf_(const int* m, const int* n, double* a, const int* lda, int* pivots, int* info);
void xerbla_(const char* routine, const int* argument, std::size_t length);
}
// NOLINTEND(readability-identifier-naming)

/// 14, plus the library's mark.
inline double dot_of_three() {
  const double x[]{1, 2, 3};
  const int n = 3;
  const int step = 1;
  return ddot_(&n, x, &step, x, &step);
}
