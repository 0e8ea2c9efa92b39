#include "gpu/sparse_matrix.hpp"

#include <pthread.h>

#include <unordered_map>

#include "engine/forks.hpp"
#include "engine/lock.hpp"

namespace laptime::attach::gpu {
namespace {

struct CreatedMatrices {
  detail::Lock lock;
  std::unordered_map<void*, SparseMatrix> by_descriptor;
};

detail::MadeOnce<CreatedMatrices> created_matrices;

CreatedMatrices make_created_matrices() {
  // Another thread may have been changing them at the fork.
  pthread_atfork(nullptr, nullptr, [] {
    if (CreatedMatrices* created = created_matrices.if_made()) detail::abandon(*created);
  });
  return {};
}

std::optional<SparseMatrix> remembered(void* descriptor) noexcept {
  CreatedMatrices* const created = created_matrices.if_made();
  if (created == nullptr) return std::nullopt;
  const std::lock_guard lock(created->lock);
  const auto found = created->by_descriptor.find(descriptor);
  return found != created->by_descriptor.end() ? std::optional(found->second) : std::nullopt;
}

double index_bytes_of(int type) noexcept {
  if (type == VendorLibrary::index_16) return 2;
  return type == VendorLibrary::index_32 ? 4 : 8;
}

double real(std::int64_t count) noexcept { return static_cast<double>(count); }

/// Sizes that are not valid may wrap around, but the library then refuses the call.
std::int64_t times(std::int64_t left, std::int64_t right) noexcept {
  return static_cast<std::int64_t>(static_cast<Word>(left) * static_cast<Word>(right));
}

/// Only the getter of a descriptor's own format may be called: any other prints an error.
std::optional<SparseMatrix> read_with_getter(void* descriptor, int format,
                                             const VendorLibrary& library) noexcept {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t entries = 0;
  std::int64_t block = 0;
  void* on_device = nullptr;
  int offset = 0;
  int index = 0;
  int base = 0;
  int type = 0;
  if (format == VendorLibrary::csr || format == VendorLibrary::csc) {
    const bool is_csr = format == VendorLibrary::csr;
    const auto& get = is_csr ? library.get_csr : library.get_csc;
    if (get(descriptor, &rows, &columns, &entries, &on_device, &on_device, &on_device, &offset,
            &index, &base, &type) != 0) {
      return std::nullopt;
    }
    SparseMatrix matrix = compressed_blocks(
        is_csr ? "csr" : "csc", {is_csr ? rows : columns, is_csr ? columns : rows}, entries, {1, 1},
        type_with_code(type), index_bytes_of(offset), index_bytes_of(index));
    if (!is_csr) std::swap(matrix.rows, matrix.columns);
    return matrix;
  }
  if (format == VendorLibrary::coo &&
      library.get_coo(descriptor, &rows, &columns, &entries, &on_device, &on_device, &on_device,
                      &index, &base, &type) == 0) {
    const DataType* const values = type_with_code(type);
    const double bytes = real(entries) * (values->bytes + 2 * index_bytes_of(index));
    return SparseMatrix{"coo", rows, columns, entries, values, bytes};
  }
  if (std::int64_t width = 0;
      format == VendorLibrary::blocked_ell &&
      library.get_blocked_ell(descriptor, &rows, &columns, &block, &width, &on_device, &on_device,
                              &index, &base, &type) == 0 &&
      block > 0) {
    const DataType* const values = type_with_code(type);
    entries = times(rows, width);
    const double bytes =
        real(entries) * (values->bytes + index_bytes_of(index) / real(block) / real(block));
    return SparseMatrix{"blocked-ell", rows, columns, entries, values, bytes};
  }
  return std::nullopt;
}

SparseMatrix created_by(const Call& call) noexcept {
  const auto size = [&](std::size_t position) { return call.argument<std::int64_t>(position); };
  const double offset_bytes = index_bytes_of(call.argument<int>(9));
  const double index_bytes = index_bytes_of(call.argument<int>(10));
  const DataType* const type = type_with_code(call.argument<int>(12));
  if (call.slot.routine.index == create_bsr) {
    return compressed_blocks("bsr", {size(1), size(2)}, size(3), {size(4), size(5)}, type,
                             offset_bytes, index_bytes);
  }
  const std::int64_t slices = size(5) > 0 ? (size(1) + size(5) - 1) / size(5) : 0;
  const double bytes =
      real(size(4)) * (type->bytes + index_bytes) + real(slices + 1) * offset_bytes;
  return {"sliced-ell", size(1), size(2), size(3), type, bytes};
}

}  // namespace

SparseMatrix compressed_blocks(std::string_view format, std::array<std::int64_t, 2> block_counts,
                               std::int64_t blocks, std::array<std::int64_t, 2> block_size,
                               const DataType* type, double offset_bytes,
                               double index_bytes) noexcept {
  const std::int64_t entries = times(blocks, times(block_size[0], block_size[1]));
  return {format,
          times(block_counts[0], block_size[0]),
          times(block_counts[1], block_size[1]),
          entries,
          type,
          real(entries) * type->bytes + real(blocks) * index_bytes +
              (real(block_counts[0]) + 1) * offset_bytes};
}

std::optional<SparseMatrix> sparse_matrix_of(void* descriptor,
                                             const VendorLibrary& library) noexcept {
  int format = 0;
  if (descriptor == nullptr || library.get_format(descriptor, &format) != 0) return std::nullopt;
  std::optional<SparseMatrix> matrix =
      format == VendorLibrary::bsr || format == VendorLibrary::sliced_ell
          ? remembered(descriptor)
          : read_with_getter(descriptor, format, library);
  // For these two, some versions tell the sizes alone.
  if (!matrix && (format == VendorLibrary::csc || format == VendorLibrary::coo_pairs)) {
    SparseMatrix sizes{format == VendorLibrary::csc ? "csc" : "coo"};
    if (library.get_size(descriptor, &sizes.rows, &sizes.columns, &sizes.entries) == 0)
      return sizes;
  }
  return matrix;
}

void remember_sparse_matrix(const Call& creation) noexcept try {
  CreatedMatrices& created = created_matrices.get(make_created_matrices);
  const std::lock_guard lock(created.lock);
  created.by_descriptor[*creation.argument<void**>(0)] = created_by(creation);
} catch (const std::bad_alloc&) {
  // Its products get no work.
}

void forget_sparse_matrix(void* descriptor) noexcept {
  CreatedMatrices* const created = created_matrices.if_made();
  if (created == nullptr) return;
  const std::lock_guard lock(created->lock);
  created->by_descriptor.erase(descriptor);
}

}  // namespace laptime::attach::gpu
