#pragma once

#include <cstdint>
#include <laptime/core/vector.hpp>

namespace laptime {

/// A row, a column, or the position of an entry.
using Index = std::int32_t;

/// A sparse matrix in compressed-row form on the host, with indices from 0.
struct LAPTIME_EXPORT CsrData {
  Index rows = 0;
  Index columns = 0;
  std::vector<Index> row_offsets{0};
  std::vector<Index> column_indices;
  std::vector<double> values;

  /// Throws InputError unless the sizes, offsets and indices agree.
  void validate() const;
};

namespace detail {
struct CsrStorage;
}

/// A sparse matrix in an executor's memory. Copies share the entries, which never change.
class LAPTIME_EXPORT Csr {
 public:
  /// A copy of `data`. Throws InputError or DeviceError.
  Csr(const std::shared_ptr<Executor>& executor, const CsrData& data);

  /// The caller's arrays, which must be on the executor's device, stay as they are and outlive
  /// the view. Their contents are trusted. Throws InputError or DeviceError.
  static Csr view(const std::shared_ptr<Executor>& executor, Index rows, Index columns,
                  Index nonzeros, const Index* row_offsets, const Index* column_indices,
                  const double* values);

  /// Where the entries are, and the sizes. Stored zeros count as nonzeros.
  const std::shared_ptr<Executor>& executor() const noexcept;
  Index rows() const noexcept;
  Index columns() const noexcept;
  Index nonzeros() const noexcept;

  /// Queues y = A x. Throws InputError if sizes or executors differ or x overlaps y; or
  /// DeviceError.
  void apply(const Vector& x, Vector& y) const;

  /// Waits for the stream and copies the matrix. Throws DeviceError.
  CsrData to_host() const;

  /// For laptime's solvers.
  detail::CsrStorage& storage() const noexcept { return *storage_; }

 private:
  explicit Csr(std::shared_ptr<detail::CsrStorage> storage) : storage_(std::move(storage)) {}

  std::shared_ptr<detail::CsrStorage> storage_;
};

}  // namespace laptime
