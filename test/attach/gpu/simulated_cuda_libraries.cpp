// The routines of NVIDIA's libraries that the subjects call. Descriptors need no GPU, so they come
// from the real libraries, which this one links. Arguments that are not needed are not declared.

#include "attach/gpu/simulated_handle.hpp"

using laptime::simulated::cuda;
using laptime::simulated::LibraryHandle;

#define ROUTINE(name) \
  int name(LibraryHandle* handle) { return handle->run(cuda(), handle->stream); }
#define STREAM_GETTER(name)                        \
  int name(LibraryHandle* handle, void** stream) { \
    *stream = handle->stream;                      \
    return 0;                                      \
  }

extern "C" {

STREAM_GETTER(cublasGetStream_v2)
STREAM_GETTER(cusolverDnGetStream)
STREAM_GETTER(cusparseGetStream)

ROUTINE(cublasDaxpy_v2)
ROUTINE(cublasSaxpy_v2_64)
ROUTINE(cublasDznrm2_v2)
ROUTINE(cublasDotEx)
ROUTINE(cublasRotEx)
ROUTINE(cublasCherkEx)
ROUTINE(cublasDgemm_v2)
ROUTINE(cublasDgemm_v2_64)
ROUTINE(cublasDtrsm_v2)
ROUTINE(cublasZgemmBatched)
ROUTINE(cublasSgemmStridedBatched)
ROUTINE(cublasHSSgemvStridedBatched)
ROUTINE(cublasGemmEx)
ROUTINE(cublasGemmStridedBatchedEx)
ROUTINE(cublasDgemmGroupedBatched)
ROUTINE(cublasDgetrfBatched)
ROUTINE(cusolverDnXpotrf)
ROUTINE(cusolverDnDgesvd)
ROUTINE(cusparseSpMV)
ROUTINE(cusparseSpMM)
ROUTINE(cusparseSpSV_analysis)
ROUTINE(cusparseSpSV_solve)
ROUTINE(cusparseDbsrmv)

/// cuSOLVER calls cuBLAS.
int cusolverDnDgetrf(LibraryHandle* handle) {
  const int status = cublasDgemm_v2(handle);
  return status != 0 ? status : cublasDtrsm_v2(handle);
}

using Any = void*;
int cublasLtMatmul(LibraryHandle* handle, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any,
                   Any, Any, Any, void* stream) {
  return handle->run(cuda(), stream);
}
}
