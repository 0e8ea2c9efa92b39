#include "gpu/sparse_product.hpp"

#include <mutex>

#include "gpu/sparse.hpp"
#include "gpu_runtime/gpu_device.hpp"

#define LAPTIME_SPARSE_CHECK(access, name, ...) \
  check((access).scope(), LAPTIME_SPARSE(name)(__VA_ARGS__), LAPTIME_SPARSE_PREFIX #name)

namespace laptime::detail::LAPTIME_VENDOR {
namespace {

constexpr double one = 1;
constexpr double zero = 0;
constexpr auto as_it_is = LAPTIME_SPARSE_CONSTANT(OPERATION_NON_TRANSPOSE);
constexpr auto algorithm = LAPTIME_SPARSE_CONSTANT(SPMV_ALG_DEFAULT);
constexpr auto index_type = LAPTIME_SPARSE_CONSTANT(INDEX_32I);

bool succeeded(CallScope& scope, LAPTIME_SPARSE(Status_t) status) noexcept {
  if (status == LAPTIME_SPARSE_CONSTANT(STATUS_SUCCESS)) return true;
  scope.note_failure();
  return false;
}

void check(CallScope& scope, LAPTIME_SPARSE(Status_t) status, const char* call) {
  if (!succeeded(scope, status)) {
    throw DeviceError(std::string(call) + " failed: " + sparse_error_text(status));
  }
}

/// Owns the library's handles for one matrix.
struct Handles {
  explicit Handles(const StreamSite& where) : site(where) {}
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    site.release([&](CallScope& scope) {
      if (x != nullptr) succeeded(scope, LAPTIME_SPARSE(DestroyDnVec)(x));
      if (y != nullptr) succeeded(scope, LAPTIME_SPARSE(DestroyDnVec)(y));
      if (matrix != nullptr) succeeded(scope, LAPTIME_SPARSE(DestroySpMat)(matrix));
      if (library == nullptr) return;
      // The handle must not refer to a stream that may be gone.
      succeeded(scope, LAPTIME_SPARSE(SetStream)(library, nullptr));
      succeeded(scope, LAPTIME_SPARSE(Destroy)(library));
    });
  }

  StreamSite site;
  LAPTIME_SPARSE(Handle_t) library = nullptr;
  LAPTIME_SPARSE(SpMatDescr_t) matrix = nullptr;
  LAPTIME_SPARSE(DnVecDescr_t) x = nullptr;
  LAPTIME_SPARSE(DnVecDescr_t) y = nullptr;
};

class VendorProduct final : public SparseProduct {
 public:
  explicit VendorProduct(const CsrStorage& matrix)
      : device_(static_cast<GpuDevice&>(matrix.values.executor()->device())),
        workspace_(matrix.values.executor(), 0),
        handles_(device_.site()) {
    // Descriptors cannot be made without vectors.
    Vector x(matrix.values.executor(), static_cast<std::size_t>(matrix.columns));
    Vector y(matrix.values.executor(), static_cast<std::size_t>(matrix.rows));
    std::size_t bytes = 0;
    device_.use([&](GpuDevice::Access& access) { bytes = describe(access, matrix, x, y); });
    // At least one byte, since older hipSPARSE takes a null buffer for a size query.
    workspace_ = Array<char>(matrix.values.executor(), bytes + 1);
#if LAPTIME_SPARSE_CAN_PREPROCESS
    // The analysis belongs to this workspace; the vectors may change.
    device_.use([&](GpuDevice::Access& access) {
      LAPTIME_SPARSE_CHECK(access, SpMV_preprocess, handles_.library, as_it_is, &one,
                           handles_.matrix, handles_.x, &zero, handles_.y, LAPTIME_SPARSE_DOUBLE,
                           algorithm, workspace_.data());
    });
#endif
    // The first product loads the kernels, which is no part of a later one's time.
    apply(x.data(), y.data());
    device_.synchronize();
  }

  void apply(const double* x, double* y) override {
    device_.use([&](GpuDevice::Access& access) {
      const std::lock_guard lock(mutex_);  // Inside use(), which turns a forked child away.
      LAPTIME_SPARSE_CHECK(access, DnVecSetValues, handles_.x, const_cast<double*>(x));
      LAPTIME_SPARSE_CHECK(access, DnVecSetValues, handles_.y, y);
      LAPTIME_SPARSE_CHECK(access, SpMV, handles_.library, as_it_is, &one, handles_.matrix,
                           handles_.x, &zero, handles_.y, LAPTIME_SPARSE_DOUBLE, algorithm,
                           workspace_.data());
    });
  }

 private:
  /// Makes the handles, and gives the size of the workspace.
  std::size_t describe(GpuDevice::Access& access, const CsrStorage& matrix, Vector& x, Vector& y) {
    LAPTIME_SPARSE_CHECK(access, Create, &handles_.library);
    LAPTIME_SPARSE_CHECK(access, SetStream, handles_.library, access.stream());
    LAPTIME_SPARSE_CHECK(access, CreateCsr, &handles_.matrix, matrix.rows, matrix.columns,
                         static_cast<std::int64_t>(matrix.values.size()),
                         const_cast<Index*>(matrix.row_offsets.data()),
                         const_cast<Index*>(matrix.column_indices.data()),
                         const_cast<double*>(matrix.values.data()), index_type, index_type,
                         LAPTIME_SPARSE_CONSTANT(INDEX_BASE_ZERO), LAPTIME_SPARSE_DOUBLE);
    LAPTIME_SPARSE_CHECK(access, CreateDnVec, &handles_.x, matrix.columns, x.data(),
                         LAPTIME_SPARSE_DOUBLE);
    LAPTIME_SPARSE_CHECK(access, CreateDnVec, &handles_.y, matrix.rows, y.data(),
                         LAPTIME_SPARSE_DOUBLE);
    std::size_t bytes = 0;
    LAPTIME_SPARSE_CHECK(access, SpMV_bufferSize, handles_.library, as_it_is, &one, handles_.matrix,
                         handles_.x, &zero, handles_.y, LAPTIME_SPARSE_DOUBLE, algorithm, &bytes);
    return bytes;
  }

  GpuDevice& device_;
  std::mutex mutex_;
  Array<char> workspace_;
  Handles handles_;
};

}  // namespace

std::unique_ptr<SparseProduct> make_sparse_product(const CsrStorage& matrix) {
  return std::make_unique<VendorProduct>(matrix);
}

}  // namespace laptime::detail::LAPTIME_VENDOR
