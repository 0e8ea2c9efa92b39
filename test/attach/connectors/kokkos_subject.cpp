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

int main(int count, char** words) {
  const Kokkos::ScopeGuard kokkos(count, words);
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
