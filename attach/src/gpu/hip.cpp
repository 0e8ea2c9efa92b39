// HIP's runtime and hipSPARSE. Their headers serve only to check what the other files assume.

#include <hip/hip_runtime_api.h>
#include <hipsparse/hipsparse.h>

#include <memory>

#include "gpu/vendor_library.hpp"
#include "interposer/real_symbols.hpp"

namespace laptime::attach::gpu {
namespace {

static_assert(ProgramRuntime::not_ready == hipErrorNotReady &&
              ProgramRuntime::capture_implicit == hipErrorStreamCaptureImplicit &&
              ProgramRuntime::not_capturing == hipStreamCaptureStatusNone &&
              ProgramRuntime::relaxed_mode == hipStreamCaptureModeRelaxed);
static_assert(+VendorLibrary::csr == HIPSPARSE_FORMAT_CSR &&
              +VendorLibrary::csc == HIPSPARSE_FORMAT_CSC &&
              +VendorLibrary::coo == HIPSPARSE_FORMAT_COO &&
              +VendorLibrary::coo_pairs == HIPSPARSE_FORMAT_COO_AOS &&
              +VendorLibrary::blocked_ell == HIPSPARSE_FORMAT_BLOCKED_ELL &&
              +VendorLibrary::index_16 == HIPSPARSE_INDEX_16U &&
              +VendorLibrary::index_32 == HIPSPARSE_INDEX_32I &&
              +VendorLibrary::index_64 == HIPSPARSE_INDEX_64I);

constexpr ClockStatus hip_error_pending{
    ClockStatus::Code::declined, "",
    "the program had a HIP error pending, which laptime's own calls could have erased"};

/// HIP keeps a last error for each thread, which before HIP 7 even a successful call overwrites.
/// So nothing is called while the program has one, and laptime's own are cleared.
class HipRuntime final : public ProgramRuntime {
 public:
  explicit HipRuntime(const Slot& followed) noexcept : ProgramRuntime(Vendor::hip, followed) {
    const link_map& library = *followed.library;
    const auto find = [&](const char* name) { return real_symbol(library, name); };
    error_text_ = real_function<decltype(hipGetErrorString)>(library, "hipGetErrorString");
    is_complete_ =
        error_text_ != nullptr &&
        create_event.load<decltype(hipEventCreateWithFlags)>("hipEventCreateWithFlags", find) &&
        destroy_event.load<decltype(hipEventDestroy)>("hipEventDestroy", find) &&
        record_event.load<decltype(hipEventRecord)>("hipEventRecord", find) &&
        query_event.load<decltype(hipEventQuery)>("hipEventQuery", find) &&
        elapsed_time.load<decltype(hipEventElapsedTime)>("hipEventElapsedTime", find) &&
        is_capturing.load<decltype(hipStreamIsCapturing)>("hipStreamIsCapturing", find) &&
        exchange_capture_mode.load<decltype(hipThreadExchangeStreamCaptureMode)>(
            "hipThreadExchangeStreamCaptureMode", find) &&
        get_device_.load<decltype(hipGetDevice)>("hipGetDevice", find) &&
        peek_at_error_.load<decltype(hipPeekAtLastError)>("hipPeekAtLastError", find) &&
        take_error_.load<decltype(hipGetLastError)>("hipGetLastError", find);
  }

  bool is_complete() const noexcept { return is_complete_; }

  /// hipSPARSE launches its kernels on the current device.
  ClockStatus locate(Place& place) const noexcept override {
    const Visit visit(place);
    ClockStatus status = visit.status();
    if (status.ok()) status = capture_status(place.stream);
    return status.ok() ? call(get_device_, &place.device) : status;
  }

  bool may_be_current(const Place& place) const noexcept override {
    const Visit visit(place);
    int device = 0;
    return !visit.status().ok() || get_device_(&device) != 0 || device == place.device;
  }

 private:
  ClockStatus enter(const Place& /*place*/, bool& must_leave) const noexcept override {
    must_leave = peek_at_error_() == hipSuccess;
    return must_leave ? ClockStatus{} : hip_error_pending;
  }

  void leave() const noexcept override { take_error_(); }

  const char* error_text(int code) const noexcept override {
    return error_text_(static_cast<hipError_t>(code));
  }

  bool is_complete_;
  decltype(hipGetErrorString)* error_text_;
  VendorFunction<int*> get_device_;
  VendorFunction<> peek_at_error_, take_error_;
};

}  // namespace

VendorLibrary load_hip_library(const link_map& library) {
  const auto find = [&](const char* name) { return real_symbol(library, name); };
  VendorLibrary loaded;
  // On NVIDIA's devices hipSPARSE has no HIP runtime, and forwards to cuSPARSE.
  void* const destroy_stream = find("hipStreamDestroy");
  loaded.is_usable =
      destroy_stream != nullptr &&
      loaded.get_stream.load<decltype(hipsparseGetStream)>("hipsparseGetStream", find);
  if (!loaded.is_usable) return loaded;
  if (const Slot* const followed = ProgramRuntime::find_slot(
          [&](const Slot& slot) { return slot.real == destroy_stream; })) {
    auto runtime = std::make_unique<HipRuntime>(*followed);
    if (runtime->is_complete()) loaded.linked_runtime = runtime.release();
  }
  loaded.runtime = [](const VendorLibrary& own) noexcept { return own.linked_runtime; };
  loaded.get_format.load<decltype(hipsparseSpMatGetFormat)>("hipsparseSpMatGetFormat", find);
  loaded.get_size.load<decltype(hipsparseSpMatGetSize)>("hipsparseSpMatGetSize", find);
  loaded.get_sparse_batch.load<decltype(hipsparseSpMatGetStridedBatch)>(
      "hipsparseSpMatGetStridedBatch", find);
  loaded.get_csr.load<decltype(hipsparseCsrGet)>("hipsparseCsrGet", find);
  loaded.get_coo.load<decltype(hipsparseCooGet)>("hipsparseCooGet", find);
  loaded.get_blocked_ell.load<decltype(hipsparseBlockedEllGet)>("hipsparseBlockedEllGet", find);
  loaded.get_vector.load<decltype(hipsparseDnVecGet)>("hipsparseDnVecGet", find);
  loaded.get_matrix.load<decltype(hipsparseDnMatGet)>("hipsparseDnMatGet", find);
  loaded.get_matrix_batch.load<decltype(hipsparseDnMatGetStridedBatch)>(
      "hipsparseDnMatGetStridedBatch", find);
  return loaded;
}

}  // namespace laptime::attach::gpu
