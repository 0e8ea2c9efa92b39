#include "kernels.hpp"

#include <fmt/format.h>

namespace laptime::detail {

const Kernels& kernels_for([[maybe_unused]] const Executor& executor) {
#if LAPTIME_HAS_CUDA
  if (executor.kind() == ExecutorKind::cuda) return cuda::kernels();
#endif
#if LAPTIME_HAS_HIP
  if (executor.kind() == ExecutorKind::hip) return hip::kernels();
#endif
  return host::kernels();
}

void multiply(const CsrStorage& matrix, const double* x, double* y) {
  Executor& executor = *matrix.values.executor();
  if (matrix.product != nullptr) {
    matrix.product->apply(x, y);
  } else if (matrix.rows > 0) {
    kernels_for(executor).update(executor, static_cast<std::size_t>(matrix.rows),
                                 kernel::Fill{y, 0});
  }
}

void check_operand(const char* name, const Vector& vector, Index size, const Executor& executor) {
  if (vector.executor().get() != &executor) {
    throw InputError(fmt::format("{} is on another executor than the matrix", name));
  }
  if (vector.size() != static_cast<std::size_t>(size)) {
    throw InputError(
        fmt::format("{} has {} entries, but the matrix needs {}", name, vector.size(), size));
  }
}

bool overlap(const Vector& left, const Vector& right) {
  const std::less<> before;
  return before(left.data(), right.data() + right.size()) &&
         before(right.data(), left.data() + left.size());
}

}  // namespace laptime::detail
