// Uses each kind of thing that Kokkos tells a tool of.

#include <Kokkos_Core.hpp>
#include <cstdio>

#include "attach/subjects/tiny_blas.hpp"

namespace physics {

struct Twice {};

struct Scale {
  Kokkos::View<double*> x;

  void operator()(int i) const { x(i) *= 1; }
  void operator()(Twice /*tag*/, int i) const { x(i) *= 2; }
};

}  // namespace physics

namespace {

void odd_copies() {
  const Kokkos::View<double*> column("column", 100);
  const Kokkos::View<double*> longer("longer", 200);
  const Kokkos::View<double**, Kokkos::LayoutRight> matrix("matrix", 100, 1000);
  Kokkos::deep_copy(Kokkos::create_mirror_view(column), column);
  Kokkos::deep_copy(Kokkos::View<double*>("null", 0), Kokkos::View<double*>("empty", 0));
  Kokkos::deep_copy(column, Kokkos::subview(matrix, Kokkos::ALL, 0));
  Kokkos::deep_copy(Kokkos::subview(matrix, Kokkos::ALL, 0), 1.0);
  const auto fail = [&] {
    try {
      Kokkos::deep_copy(column, longer);
    } catch (const std::runtime_error&) {
      std::puts("caught");
    }
  };
  const Kokkos::View<double*> other("other", 100);
  fail();
  Kokkos::parallel_for("later", 1, [](int) {});
  fail();
  Kokkos::deep_copy(other, column);
  Kokkos::Profiling::pushRegion("around");
  fail();
  Kokkos::Profiling::popRegion();
  dot_of_three();
}

}  // namespace

int main(int count, char** words) {
  const std::string scenario = count > 1 ? words[1] : "";
  if (scenario == "own-callback") {
    Kokkos::Tools::Experimental::set_push_region_callback(
        [](const char* name) { std::puts(name); });
  }
  const Kokkos::ScopeGuard kokkos(count, words);
  if (scenario == "odd-copies") {
    odd_copies();
    return 0;
  }
  constexpr int size = 1000;
  const Kokkos::View<double*> x("x", size);
  const Kokkos::View<double*> y("y", size);
  std::uint32_t section = 0;
  Kokkos::Profiling::createProfileSection("half a step", &section);
  double sum = 0;
  for (int step = 0; step < 10; ++step) {
    Kokkos::Profiling::pushRegion("step");
    Kokkos::deep_copy(x, 1.0);
    Kokkos::parallel_for("f", size, [=](int i) { x(i) += i; });
    Kokkos::parallel_for(size, physics::Scale{x});
    Kokkos::parallel_for(Kokkos::RangePolicy<physics::Twice>(0, size), physics::Scale{x});
    Kokkos::Profiling::startSection(section);
    Kokkos::deep_copy(y, x);
    Kokkos::parallel_reduce(
        "sum", size, [=](int i, double& part) { part += y(i); }, sum);
    Kokkos::parallel_scan("prefix", size, [=](int i, double& part, bool) { part += y(i); });
    dot_of_three();
    Kokkos::Profiling::popRegion();
    Kokkos::Profiling::stopSection(section);
  }
  Kokkos::Profiling::destroyProfileSection(section);
  std::printf("sum = %.0f\n", sum);
}
