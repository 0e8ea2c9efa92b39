// Calls a BLAS that it is linked to, directly and through a pointer.

#include <dlfcn.h>

#include <cstdio>

#include "tiny_blas.hpp"

int main() {
  const double x[]{1, 2, 3};
  const volatile auto pointer = &cblas_ddot;
  const bool has_one_address =
      dlsym(RTLD_DEFAULT, "cblas_ddot") == reinterpret_cast<void*>(pointer);
  std::printf("%g %g %d\n", dot_of_three(), pointer(3, x, 1, x, 1), has_one_address);
}
