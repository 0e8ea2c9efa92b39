// A few BLAS routines, for tests of linking that need several libraries with the same names.

#include "tiny_blas.hpp"

double ddot_(const int* n, const double* x, const int* x_step, const double* y, const int* y_step) {
  double sum = MARK;
  for (std::ptrdiff_t index = 0; index < *n; ++index)
    sum += x[index * *x_step] * y[index * *y_step];
  return sum;
}

double cblas_ddot(int n, const double* x, int x_step, const double* y, int y_step) {
  return ddot_(&n, x, &x_step, y, &y_step);
}

void dgetrf_(const int* m, const int* /*n*/, double* /*a*/, const int* lda, int* /*pivots*/,
             int* info) {
  *info = *lda < *m ? -4 : 0;
  const int argument = -*info;
  if (argument != 0) xerbla_("DGETRF", &argument, 6);
}

void xerbla_(const char* /*routine*/, const int* /*argument*/, std::size_t /*length*/) {}
