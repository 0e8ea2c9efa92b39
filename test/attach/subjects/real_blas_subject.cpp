// Calls the BLAS and LAPACK that its argument names in each way that arguments and results travel,
// and prints the results.

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <vector>

namespace {

void* library = nullptr;

template <class Result = void, class... Arguments>
Result call(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))(arguments...);
}

/// These come back in the same registers as C's complex numbers.
template <class Real>
struct Complex {
  Real real;
  Real imaginary;
};

constexpr int one = 1;
constexpr int two = 2;
constexpr int three = 3;
constexpr int four = 4;
constexpr std::size_t letter = 1;  // The hidden length of an option.
constexpr int row_major = 101;
constexpr int as_it_is = 111;
constexpr int transposed = 112;

void results_in_registers() {
  const float singles[]{1, 2, 3, 4};
  const double doubles[]{1, 2, 3, 4, 5, 6};
  const auto c = call<Complex<float>>("cdotu_", &two, singles, &one, singles, &one);
  const auto z = call<Complex<double>>("zdotu_", &three, doubles, &one, doubles, &one);
  std::printf("%g %g, %g %g, %g, %d\n", c.real, c.imaginary, z.real, z.imaginary,
              call<float>("sdot_", &four, singles, &one, singles, &one),
              call<int>("idamax_", &three, doubles, &one));
}

void scalars_in_registers() {
  float x[]{1, 2};
  float y[]{3, 4};
  call("cblas_srot", 2, x, 1, y, 1, 0.5F, 0.25F);
  const double a[]{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  double c[]{1, 1, 1, 1, 1, 1};
  call("cblas_dgemm", row_major, as_it_is, transposed, 2, 3, 4, 2.0, a, 4, a, 4, 0.5, c, 3);
  std::printf("%g %g, %g %g\n", x[0], y[1], c[0], c[5]);
}

void factorisations() {
  double a[]{4, 2, 2, 3};
  double b[]{8, 7};
  int pivots[2];
  int solved = -1;
  call("dgesv_", &two, &one, a, &two, pivots, b, &two, &solved);
  double indefinite[]{1, 2, 2, 1};
  int failed = 0;
  call("dpotrf_", "lower", &two, indefinite, &two, &failed, std::size_t{5});
  std::printf("%g %g %d, %d\n", b[0], b[1], solved, failed);
}

/// With 27 words, this has the most arguments of all.
void eigenvalues() {
  double a[]{2, 0, 1, 5};
  std::array<double, 2> real{}, imaginary{}, scale{}, unused{};
  std::vector<double> work(1);
  int low = 0;
  int high = 0;
  int info = -1;
  double norm = 0;
  for (const bool is_query : {true, false}) {
    const int size = is_query ? -1 : static_cast<int>(work.size());
    call("dgeevx_", "N", "N", "N", "N", &two, a, &two, real.data(), imaginary.data(), unused.data(),
         &one, unused.data(), &one, &low, &high, scale.data(), &norm, unused.data(), unused.data(),
         work.data(), &size, &low, &info, letter, letter, letter, letter);
    if (is_query) work.resize(static_cast<std::size_t>(work[0]));
  }
  std::printf("%g %g %d\n", real[0], real[1], info);
}

}  // namespace

int main(int count, char** words) {
  library = count > 1 ? dlopen(words[1], RTLD_NOW) : nullptr;
  if (library == nullptr) return 77;
  results_in_registers();
  scalars_in_registers();
  factorisations();
  eigenvalues();
}
