#pragma once

#include <link.h>

#include <cstddef>

#include "gpu/program_runtime.hpp"

namespace laptime::attach::gpu {

/// What laptime calls in a library whose routines it times. Handles and descriptors are understood
/// only by the library that made them, and a program may hold two versions.
struct VendorLibrary {
  using Size = std::int64_t*;

  // The values that the headers have. Those of the sparse libraries are the same for both vendors.
  enum Format {
    csr = 1,
    csc = 2,
    coo = 3,
    coo_pairs = 4,
    blocked_ell = 5,
    bsr = 6,
    sliced_ell = 7
  };
  enum IndexType { index_16 = 1, index_32 = 2, index_64 = 3 };
  enum LayoutAttribute { type = 0, rows = 2, columns = 3, batch = 5, stride = 6, batch_mode = 8 };
  enum MatmulAttribute { transposes_a = 3, transposes_b = 4 };

  /// False for a library that only forwards to another, in which the call is then seen.
  bool is_usable = false;
  /// Null while the program has not loaded it, or if laptime cannot follow its streams.
  const ProgramRuntime* (*runtime)(const VendorLibrary&) noexcept = nullptr;
  const ProgramRuntime* linked_runtime = nullptr;

  VendorFunction<void*, void**> get_stream;

  VendorFunction<void*, int, void*, std::size_t, std::size_t*> get_layout, get_matmul;

  VendorFunction<void*, int*> get_format, get_sparse_batch;
  VendorFunction<void*, Size, Size, Size> get_size;
  VendorFunction<void*, Size, Size, Size, void**, void**, void**, int*, int*, int*, int*> get_csr,
      get_csc;
  VendorFunction<void*, Size, Size, Size, void**, void**, void**, int*, int*, int*> get_coo;
  VendorFunction<void*, Size, Size, Size, Size, void**, void**, int*, int*, int*> get_blocked_ell;
  VendorFunction<void*, Size, void**, int*> get_vector;
  VendorFunction<void*, Size, Size, Size, void**, int*, int*> get_matrix;
  VendorFunction<void*, int*, Size> get_matrix_batch;
};

// Each is defined only in a build that has the vendor's headers. They throw std::bad_alloc.
VendorLibrary load_cuda_library(const link_map& library, Api api);
VendorLibrary load_hip_library(const link_map& library);

}  // namespace laptime::attach::gpu
