// CUDA's driver and libraries. Their headers serve only to check what the other files assume.

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cusparse.h>

#include "engine/forks.hpp"
#include "gpu/vendor_library.hpp"
#include "interposer/real_symbols.hpp"

namespace laptime::attach::gpu {
namespace {

static_assert(ProgramRuntime::not_ready == CUDA_ERROR_NOT_READY &&
              ProgramRuntime::capture_implicit == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT &&
              ProgramRuntime::not_capturing == CU_STREAM_CAPTURE_STATUS_NONE &&
              ProgramRuntime::relaxed_mode == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(+VendorLibrary::csr == CUSPARSE_FORMAT_CSR &&
              +VendorLibrary::csc == CUSPARSE_FORMAT_CSC &&
              +VendorLibrary::coo == CUSPARSE_FORMAT_COO &&
              +VendorLibrary::blocked_ell == CUSPARSE_FORMAT_BLOCKED_ELL &&
              +VendorLibrary::index_16 == CUSPARSE_INDEX_16U &&
              +VendorLibrary::index_32 == CUSPARSE_INDEX_32I &&
              +VendorLibrary::index_64 == CUSPARSE_INDEX_64I);
static_assert(+VendorLibrary::type == CUBLASLT_MATRIX_LAYOUT_TYPE &&
              +VendorLibrary::rows == CUBLASLT_MATRIX_LAYOUT_ROWS &&
              +VendorLibrary::columns == CUBLASLT_MATRIX_LAYOUT_COLS &&
              +VendorLibrary::batch == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT &&
              +VendorLibrary::stride == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET &&
              +VendorLibrary::transposes_a == CUBLASLT_MATMUL_DESC_TRANSA &&
              +VendorLibrary::transposes_b == CUBLASLT_MATMUL_DESC_TRANSB);
#if CUDA_VERSION >= 13000
static_assert(+VendorLibrary::bsr == CUSPARSE_FORMAT_BSR &&
              +VendorLibrary::sliced_ell == CUSPARSE_FORMAT_SLICED_ELLPACK &&
              +VendorLibrary::batch_mode == CUBLASLT_MATRIX_LAYOUT_BATCH_MODE);
#endif
#if CUDA_VERSION >= 12000
using GetContextId = decltype(cuCtxGetId);
#else
using GetContextId = CUresult(CUcontext, unsigned long long*);
#endif

constexpr ClockStatus no_context{ClockStatus::Code::declined, "",
                                 "their thread had no CUDA context yet"};
constexpr ClockStatus context_gone{ClockStatus::Code::declined, "",
                                   "their CUDA context had ended, or could not be used"};

/// The driver keeps no last error, so only the thread's context has to be put back.
class CudaDriver final : public ProgramRuntime {
 public:
  explicit CudaDriver(const Slot& followed) noexcept : ProgramRuntime(Vendor::cuda, followed) {
    const auto find = [&](const char* name) { return real_symbol(*followed.library, name); };
    get_context_id_.load<GetContextId>("cuCtxGetId", find);
    is_usable_ = create_event.load<decltype(cuEventCreate)>("cuEventCreate", find) &&
                 destroy_event.load<decltype(cuEventDestroy)>("cuEventDestroy_v2", find) &&
                 record_event.load<decltype(cuEventRecord)>("cuEventRecord", find) &&
                 query_event.load<decltype(cuEventQuery)>("cuEventQuery", find) &&
                 elapsed_time.load<decltype(cuEventElapsedTime)>("cuEventElapsedTime", find) &&
                 is_capturing.load<decltype(cuStreamIsCapturing)>("cuStreamIsCapturing", find) &&
                 exchange_capture_mode.load<decltype(cuThreadExchangeStreamCaptureMode)>(
                     "cuThreadExchangeStreamCaptureMode", find) &&
                 get_stream_context_.load<decltype(cuStreamGetCtx)>("cuStreamGetCtx", find) &&
                 get_context_.load<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent", find) &&
                 get_device_.load<decltype(cuCtxGetDevice)>("cuCtxGetDevice", find) &&
                 push_context_.load<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2", find) &&
                 pop_context_.load<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2", find) &&
                 get_error_text_.load<decltype(cuGetErrorString)>("cuGetErrorString", find);
  }

  bool is_usable() const noexcept { return is_usable_ && is_loaded(); }

  ClockStatus locate(Place& place) const noexcept override {
    if (place.is_default()) place.stream = CU_STREAM_LEGACY;
    ClockStatus status;
    if (place.is_default() || place.is_per_thread()) {
      status = call(get_context_, &place.context);
      if (status.ok() && place.context == nullptr) return no_context;
    }
    // This comes before the other questions about the stream, which a capture might not survive.
    if (status.ok()) status = capture_status(place.stream);
    if (status.ok()) status = call(get_stream_context_, place.stream, &place.context);
    if (status.ok() && get_context_id_) {
      status = call(get_context_id_, place.context, &place.context_id);
    }
    if (!status.ok()) return status;
    const Visit visit(place);
    return visit.status().ok() ? call(get_device_, &place.device) : visit.status();
  }

  bool may_be_current(const Place& place) const noexcept override {
    int device = 0;
    return get_device_(&device) != 0 || device == place.device;
  }

 private:
  ClockStatus enter(const Place& place, bool& must_leave) const noexcept override {
    // In case the context has ended in a way that laptime does not follow.
    if (unsigned long long id = 0;
        get_context_id_ && (get_context_id_(place.context, &id) != 0 || id != place.context_id)) {
      return context_gone;
    }
    void* current = nullptr;
    ClockStatus status = call(get_context_, &current);
    if (!status.ok() || current == place.context) return status;
    status = call(push_context_, place.context);
    must_leave = status.ok();
    return status;
  }

  void leave() const noexcept override {
    void* popped = nullptr;
    pop_context_(&popped);  // It fails only once the driver has shut down.
  }

  const char* error_text(int code) const noexcept override {
    void* text = nullptr;
    return get_error_text_(code, &text) == 0 ? static_cast<const char*>(text) : "unknown error";
  }

  bool is_usable_;
  VendorFunction<void*, void**> get_stream_context_;
  VendorFunction<void*, unsigned long long*> get_context_id_;
  VendorFunction<void**> get_context_, pop_context_;
  VendorFunction<void*> push_context_;
  VendorFunction<int*> get_device_;
  VendorFunction<int, void**> get_error_text_;
};

detail::MadeOnce<CudaDriver> cuda_driver;

/// No library links the driver: each opens it when it needs it.
const ProgramRuntime* loaded_driver(const VendorLibrary& /*library*/) noexcept {
  const CudaDriver* driver = cuda_driver.if_made();
  if (driver == nullptr) {
    const Slot* const followed = ProgramRuntime::find_slot(
        [](const Slot& slot) { return std::string_view(slot.library_name) == "libcuda.so.1"; });
    if (followed == nullptr) return nullptr;
    driver = &cuda_driver.get([&] { return CudaDriver(*followed); });
  }
  return driver->is_usable() ? driver : nullptr;
}

template <class Find>
void load_cusparse_getters(VendorLibrary& loaded, Find find) {
  loaded.get_format.load<decltype(cusparseSpMatGetFormat)>("cusparseSpMatGetFormat", find);
  loaded.get_size.load<decltype(cusparseSpMatGetSize)>("cusparseSpMatGetSize", find);
  loaded.get_sparse_batch.load<decltype(cusparseSpMatGetStridedBatch)>(
      "cusparseSpMatGetStridedBatch", find);
  loaded.get_matrix_batch.load<decltype(cusparseDnMatGetStridedBatch)>(
      "cusparseDnMatGetStridedBatch", find);
  // Constant descriptors, and their getters, came with CUDA 12.
  for (const char* name : {"cusparseConstCsrGet", "cusparseCsrGet"})
    loaded.get_csr.load<decltype(cusparseCsrGet)>(name, find);
  for (const char* name : {"cusparseConstCscGet", "cusparseCscGet"})
    loaded.get_csc.load<decltype(cusparseCsrGet)>(name, find);
  for (const char* name : {"cusparseConstCooGet", "cusparseCooGet"})
    loaded.get_coo.load<decltype(cusparseCooGet)>(name, find);
  for (const char* name : {"cusparseConstBlockedEllGet", "cusparseBlockedEllGet"})
    loaded.get_blocked_ell.load<decltype(cusparseBlockedEllGet)>(name, find);
  for (const char* name : {"cusparseConstDnVecGet", "cusparseDnVecGet"})
    loaded.get_vector.load<decltype(cusparseDnVecGet)>(name, find);
  for (const char* name : {"cusparseConstDnMatGet", "cusparseDnMatGet"})
    loaded.get_matrix.load<decltype(cusparseDnMatGet)>(name, find);
}

}  // namespace

VendorLibrary load_cuda_library(const link_map& library, Api api) {
  const auto find = [&](const char* name) { return real_symbol(library, name); };
  VendorLibrary loaded;
  loaded.runtime = loaded_driver;
  if (api == Api::cublas_lt) {
    loaded.is_usable = loaded.get_layout.load<decltype(cublasLtMatrixLayoutGetAttribute)>(
                           "cublasLtMatrixLayoutGetAttribute", find) &&
                       loaded.get_matmul.load<decltype(cublasLtMatmulDescGetAttribute)>(
                           "cublasLtMatmulDescGetAttribute", find);
  } else if (api == Api::cusparse) {
    loaded.is_usable =
        loaded.get_stream.load<decltype(cusparseGetStream)>("cusparseGetStream", find);
    load_cusparse_getters(loaded, find);
  } else {
    loaded.is_usable = loaded.get_stream.load<decltype(cublasGetStream_v2)>(
        api == Api::cublas ? "cublasGetStream_v2" : "cusolverDnGetStream", find);
  }
  return loaded;
}

}  // namespace laptime::attach::gpu
