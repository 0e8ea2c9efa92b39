#pragma once

#include <optional>

#include "gpu/data_types.hpp"
#include "gpu/vendor_library.hpp"
#include "interposer/call.hpp"

namespace laptime::attach::gpu {

struct SparseMatrix {
  std::string_view format;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;  ///< Those that are multiplied, so the zeros within blocks too.
  const DataType* type = &unknown_type;
  double bytes = 0;  ///< Of its values, indices and offsets; 0 if the library does not tell.
};

/// A matrix of `blocks` blocks in compressed rows, with the bytes of one offset and one index.
SparseMatrix compressed_blocks(std::string_view format, std::array<std::int64_t, 2> block_counts,
                               std::int64_t blocks, std::array<std::int64_t, 2> block_size,
                               const DataType* type, double offset_bytes,
                               double index_bytes) noexcept;

/// Empty if the descriptor cannot be read.
std::optional<SparseMatrix> sparse_matrix_of(void* descriptor,
                                             const VendorLibrary& library) noexcept;

/// For a successful call that has made a descriptor for which cuSPARSE has no getter.
void remember_sparse_matrix(const Call& creation) noexcept;
void forget_sparse_matrix(void* descriptor) noexcept;

}  // namespace laptime::attach::gpu
