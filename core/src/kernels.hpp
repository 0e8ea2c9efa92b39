#pragma once

#include <laptime/core/csr.hpp>

#include "kernel_bodies.hpp"

namespace laptime::detail {

/// Queues y = A x for one matrix.
class SparseProduct {
 public:
  SparseProduct() = default;
  SparseProduct(const SparseProduct&) = delete;
  SparseProduct& operator=(const SparseProduct&) = delete;
  virtual ~SparseProduct() = default;
  virtual void apply(const double* x, double* y) = 0;
};

struct CsrStorage {
  Index rows;
  Index columns;
  Array<Index> row_offsets;
  Array<Index> column_indices;
  Array<double> values;
  std::unique_ptr<SparseProduct> product;  ///< Null without entries.
};

inline constexpr std::size_t most_partial_sums = 1024;

/// What each kind of executor provides. `size` is never 0.
struct Kernels {
  void (*update)(Executor& executor, std::size_t size, const kernel::Update& body);
  /// Queues a reduction into `partial`, in executor memory, and gives how many sums it will hold.
  std::size_t (*reduce)(Executor& executor, std::size_t size, const kernel::Reduction& body,
                        kernel::Sums* partial);
  std::unique_ptr<SparseProduct> (*make_product)(const CsrStorage& matrix);
};

const Kernels& kernels_for(const Executor& executor);

namespace host {
const Kernels& kernels();

/// Starts the OpenMP threads that a solve with `matrix` would start. A new thread inherits its
/// creator's floating-point traps, so this must happen before laptime suspends them.
void start_threads(const CsrStorage& matrix);
}  // namespace host
namespace cuda {
const Kernels& kernels();
}
namespace hip {
const Kernels& kernels();
}

template <class Body>
Work work_of(std::size_t size) {
  return {size * Body::model.doubles_moved * sizeof(double), size * Body::model.flops};
}

/// Each array and vector once, as if the cache held x.
inline Work work_of(const CsrStorage& matrix) {
  const std::size_t vector_entries =
      static_cast<std::size_t>(matrix.rows) + static_cast<std::size_t>(matrix.columns);
  return {matrix.row_offsets.bytes() + matrix.column_indices.bytes() + matrix.values.bytes() +
              vector_entries * sizeof(double),
          2 * matrix.values.size()};
}

/// Queues y = A x, without a region.
void multiply(const CsrStorage& matrix, const double* x, double* y);

/// Throws InputError unless `vector` has `size` entries on `executor`.
void check_operand(const char* name, const Vector& vector, Index size, const Executor& executor);

bool overlap(const Vector& left, const Vector& right);

}  // namespace laptime::detail
