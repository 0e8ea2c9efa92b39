#pragma once

#include <cstddef>
#include <vector>

namespace laptime::detail::host {

/// The probes' innermost loops for one instruction set.
struct VectorUnit {
  /// How often each chain of multiply-adds is advanced in one call.
  static constexpr int rounds = 16'384;
  /// The size of each array must be a multiple of this, and its address of 64 bytes.
  static constexpr std::size_t array_step = 64;

  const char* name;
  /// These work in registers alone. Each multiply-add adds 1 to the result, so that is their count.
  double (*fp64_multiply_adds)();
  double (*fp32_multiply_adds)();
  /// left += right, and the sum of the products of left and right.
  void (*update)(double* left, const double* right, std::size_t size);
  double (*dot)(const double* left, const double* right, std::size_t size);
};

/// Those that this processor can run, whatever the library was compiled for. The widest is first.
std::vector<VectorUnit> vector_units();

}  // namespace laptime::detail::host
