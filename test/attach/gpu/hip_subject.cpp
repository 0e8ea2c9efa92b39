// A HIP program that knows nothing of laptime: hip_subject SCENARIO. The runtime behaves as HIP 6
// does, which is the harder case.

#include <hip/hip_runtime_api.h>
#include <hipsparse/hipsparse.h>

#include "attach/gpu/simulated_handle.hpp"

namespace {

using namespace laptime::simulated;
constexpr DevicePointer d = on_device;
constexpr auto N = HIPSPARSE_OPERATION_NON_TRANSPOSE;
hipsparseSpMatDescr_t csr;
hipsparseDnVecDescr_t x, y;

hipStream_t new_stream() {
  hipStream_t stream = nullptr;
  check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

void multiply(hipStream_t stream, int calls, hipsparseSpMatDescr_t matrix = csr) {
  LibraryHandle handle{stream};
  for (int call = 0; call < calls; ++call) {
    check(hipsparseSpMV(&handle, N, d, matrix, x, d, y, HIP_R_64F, HIPSPARSE_SPMV_ALG_DEFAULT, d));
    check(hipPeekAtLastError());  // Not even a "not ready" of laptime's.
  }
}

void products() {
  LibraryHandle handle{new_stream()};
  multiply(static_cast<hipStream_t>(handle.stream), 1);
  hipsparseSpMatDescr_t other = nullptr;
  check(hipsparseCreateCoo(&other, 100, 60, 300, d, d, d, HIPSPARSE_INDEX_32I,
                           HIPSPARSE_INDEX_BASE_ZERO, HIP_R_64F));
  multiply(static_cast<hipStream_t>(handle.stream), 1, other);
  check(hipsparseCreateCooAoS(&other, 100, 60, 200, d, d, HIPSPARSE_INDEX_32I,
                              HIPSPARSE_INDEX_BASE_ZERO, HIP_R_64F));
  multiply(static_cast<hipStream_t>(handle.stream), 1, other);
  hipsparseDnMatDescr_t b = nullptr;
  hipsparseDnMatDescr_t c = nullptr;
  constexpr auto by_rows = HIPSPARSE_ORDER_ROW;
  check(hipsparseCreateDnMat(&b, 60, 8, 8, d, HIP_R_64F, by_rows));
  check(hipsparseCreateDnMat(&c, 100, 8, 8, d, HIP_R_64F, by_rows));
  check(hipsparseSpMM(&handle, N, N, d, csr, b, d, c, HIP_R_64F, HIPSPARSE_SPMM_ALG_DEFAULT, d));
  check(hipsparseDcsrmm2(&handle, N, N, 100, 8, 60, 300, d, d, d, d, d, d, 60, d, d, 100));
}

void endings() {
  for (int round = 0; round < 3; ++round) {
    hipStream_t stream = new_stream();
    multiply(stream, 50);
    check(hipStreamDestroy(stream));
    multiply(new_stream(), 50);
    multiply(nullptr, 50);
    check(hipDeviceReset());
  }
}

void two_devices() {
  for (const int device : {0, 1, 0, 1}) {
    check(hipSetDevice(device));
    multiply(nullptr, 5);
  }
}

void pending_error() {
  LibraryHandle handle{new_stream()};
  multiply(static_cast<hipStream_t>(handle.stream), 5);
  check(hipSetDevice(99) != hipErrorInvalidDevice);
  check(hipsparseSpSV_analysis(&handle, N, d, csr, x, y, HIP_R_64F, HIPSPARSE_SPSV_ALG_DEFAULT, d,
                               d));
  check(hipGetLastError() != hipErrorInvalidDevice);
}

/// HIP 6 ruins a capture if an earlier event of its stream is read, which laptime would at 32
/// calls.
void captures() {
  hipStream_t stream = new_stream();
  multiply(stream, 30);
  check(hip().begin_capture(stream, CaptureMode::global));
  multiply(stream, 40);
  Graph graph;
  check(hip().end_capture(stream, graph));
  check(graph.nodes != 40);
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> scenarios{{"products", products},
                                                    {"endings", endings},
                                                    {"two-devices", two_devices},
                                                    {"pending-error", pending_error},
                                                    {"capture", captures}};
  if (count < 2) return 2;
  hip().reset(Flavor::hip6);
  check(hipsparseCreateCsr(&csr, 100, 60, 300, d, d, d, HIPSPARSE_INDEX_32I, HIPSPARSE_INDEX_32I,
                           HIPSPARSE_INDEX_BASE_ZERO, HIP_R_64F));
  check(hipsparseCreateDnVec(&x, 60, d, HIP_R_64F));
  check(hipsparseCreateDnVec(&y, 100, d, HIP_R_64F));
  scenarios.find(arguments[1])->second();
}
