// A CUDA program that knows nothing of laptime: cuda_subject SCENARIO [DETAIL]...
// At the end it prints how often anything has waited for the device.

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>

#include "attach/gpu/simulated_driver.hpp"
#include "attach/gpu/simulated_handle.hpp"
#include "attach/gpu/simulated_sleep.hpp"

namespace {

using namespace laptime::simulated;
constexpr DevicePointer d = on_device;
std::vector<std::string> details;

CUcontext use_device(int device) {
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxPushCurrent(context));
  return context;
}

void leave_context() {
  CUcontext context = nullptr;
  check(cuCtxPopCurrent(&context));
}

CUstream new_stream(unsigned flags = CU_STREAM_NON_BLOCKING) {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, flags));
  return stream;
}

void axpy(CUstream stream, int calls = 1, int size = 1000) {
  LibraryHandle handle{stream};
  for (int call = 0; call < calls; ++call) check(cublasDaxpy(handle, size, d, d, 1, d, 1));
}

void dense() {
  LibraryHandle h{new_stream()};
  constexpr auto N = CUBLAS_OP_N;
  constexpr auto T = CUBLAS_OP_T;
  check(cublasDgemm(h, N, T, 200, 50, 100, d, d, 200, d, 50, d, d, 200));
  check(cublasDgemm_64(h, N, T, 200, 50, 100, d, d, 200, d, 50, d, d, 200));
  check(cublasSaxpy_64(h, 5'000'000'000, d, d, 1, d, 1));
  check(cublasDznrm2(h, 100, d, 1, d));
  check(cublasDotEx(h, 100, d, CUDA_R_16F, 1, d, CUDA_R_16F, 1, d, CUDA_R_16F, CUDA_R_32F));
  check(cublasRotEx(h, 100, d, CUDA_R_16F, 1, d, CUDA_R_16F, 1, d, d, CUDA_R_16F, CUDA_R_32F));
  check(cublasCherkEx(h, CUBLAS_FILL_MODE_LOWER, N, 10, 4, d, d, CUDA_C_8I, 10, d, d, CUDA_C_32F,
                      10));
  check(cublasDtrsm(h, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, N, CUBLAS_DIAG_UNIT, 10, 4, d, d,
                    4, d, 10));
  check(cublasZgemmBatched(h, N, CUBLAS_OP_C, 2, 3, 4, d, d, 2, d, 3, d, d, 2, 10));
  check(cublasSgemmStridedBatched(h, N, N, 2, 3, 4, d, d, 2, 0, d, 4, 12, d, d, 2, 6, 10));
  check(cublasHSSgemvStridedBatched(h, T, 5, 3, d, d, 5, 15, d, 1, 0, d, d, 1, 3, 10));
  check(cublasGemmEx(h, T, N, 2, 3, 4, d, d, CUDA_R_16BF, 4, d, CUDA_R_16BF, 4, d, d, CUDA_R_32F, 2,
                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  check(cublasGemmStridedBatchedEx(h, N, N, 2, 3, 4, d, d, CUDA_R_8I, 2, 8, d, CUDA_R_8I, 4, 0, d,
                                   d, CUDA_R_32I, 2, 6, 10, CUBLAS_COMPUTE_32I,
                                   CUBLAS_GEMM_DEFAULT));
  const cublasOperation_t plain[]{N, N};
  const int m[]{2, 10}, n[]{3, 10}, k[]{4, 10}, products[]{5, 2};
  check(cublasDgemmGroupedBatched(h, plain, plain, m, n, k, d, d, m, d, k, d, d, m, 2, products));
  check(cublasDgetrfBatched(h, 100, d, 100, d, d, 2));
  check(cusolverDnDgetrf(h, 100, 100, d, 100, d, d, d));
  check(cusolverDnXpotrf(h, nullptr, CUBLAS_FILL_MODE_LOWER, 100, CUDA_R_64F, d, 100, CUDA_R_64F, d,
                         0, d, 0, d));
  check(cusolverDnDgesvd(h, 'A', 'S', 30, 20, d, 30, d, d, 30, d, 20, d, 1, d, d));
  check(cublasDaxpy(h, -5, d, d, 1, d, 1));
  h.status = CUBLAS_STATUS_INVALID_VALUE;
  check(cublasDaxpy(h, 7, d, d, 1, d, 1) != CUBLAS_STATUS_INVALID_VALUE);
}

void matmul() {
  LibraryHandle handle;
  const auto layout = [](cudaDataType type, int rows, int columns, int batch, std::int64_t stride) {
    cublasLtMatrixLayout_t made = nullptr;
    check(cublasLtMatrixLayoutCreate(&made, type, rows, columns, rows));
    check(cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch, 4));
    check(cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                           &stride, 8));
    return made;
  };
  cublasLtMatmulDesc_t product = nullptr;
  check(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  const cublasOperation_t transposes = CUBLAS_OP_T;
  check(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &transposes, 4));
  CUstream stream = new_stream();
  for (const int batch : {1, 10}) {
    cublasLtMatrixLayout_t result = layout(CUDA_R_32F, 2, 3, batch, 6);
    check(cublasLtMatmul(handle, product, d, d, layout(CUDA_R_16F, 4, 2, batch, 0), d,
                         layout(CUDA_R_16F, 4, 3, batch, 12), d, d, result, d, result, nullptr, d,
                         0, stream));
  }
}

void sparse() {
  LibraryHandle h{new_stream()};
  constexpr auto N = CUSPARSE_OPERATION_NON_TRANSPOSE;
  constexpr auto narrow = CUSPARSE_INDEX_32I;
  constexpr auto wide = CUSPARSE_INDEX_64I;
  constexpr auto base = CUSPARSE_INDEX_BASE_ZERO;
  const auto vector = [](int size, cudaDataType type = CUDA_R_64F) {
    cusparseDnVecDescr_t made = nullptr;
    check(cusparseCreateDnVec(&made, size, d, type));
    return made;
  };
  const auto matrix = [](int rows, int columns, int batch) {
    cusparseDnMatDescr_t made = nullptr;
    check(cusparseCreateDnMat(&made, rows, columns, rows, d, CUDA_R_64F, CUSPARSE_ORDER_COL));
    check(cusparseDnMatSetStridedBatch(made, batch, std::int64_t{rows} * columns));
    return made;
  };
  const auto multiply = [&](cusparseConstSpMatDescr_t a, cudaDataType type = CUDA_R_64F) {
    check(cusparseSpMV(h, N, d, a, vector(60, type), d, vector(100, type), type,
                       CUSPARSE_SPMV_ALG_DEFAULT, d));
    check(cusparseDestroySpMat(a));
  };
  cusparseSpMatDescr_t a = nullptr;
  cusparseConstSpMatDescr_t constant = nullptr;
  check(cusparseCreateConstCsr(&constant, 100, 60, 300, d, d, d, wide, wide, base, CUDA_R_64F));
  multiply(constant);
  check(cusparseCreateCsc(&a, 100, 60, 300, d, d, d, narrow, narrow, base, CUDA_C_32F));
  multiply(a, CUDA_C_32F);
  check(cusparseCreateCoo(&a, 100, 60, 300, d, d, d, narrow, base, CUDA_R_32F));
  multiply(a);
  check(cusparseCreateBsr(&a, 50, 30, 75, 2, 2, d, d, d, narrow, narrow, base, CUDA_R_64F,
                          CUSPARSE_ORDER_ROW));
  multiply(a);
  check(cusparseCreateConstSlicedEll(&constant, 100, 60, 300, 400, 25, d, d, d, narrow, narrow,
                                     base, CUDA_R_64F));
  multiply(constant);

  check(cusparseCreateBlockedEll(&a, 100, 60, 2, 4, d, d, narrow, base, CUDA_R_64F));
  check(cusparseSpMM(h, N, N, d, a, matrix(60, 8, 1), d, matrix(100, 8, 1), CUDA_R_64F,
                     CUSPARSE_SPMM_ALG_DEFAULT, d));
  check(cusparseCreateCsr(&a, 100, 100, 199, d, d, d, narrow, narrow, base, CUDA_R_64F));
  check(cusparseSpMM(h, N, N, d, a, matrix(100, 8, 3), d, matrix(100, 8, 3), CUDA_R_64F,
                     CUSPARSE_SPMM_ALG_DEFAULT, d));
  check(cusparseSpSV_analysis(h, N, d, a, vector(100), vector(100), CUDA_R_64F,
                              CUSPARSE_SPSV_ALG_DEFAULT, d, d));
  check(cusparseSpSV_solve(h, N, d, a, vector(100), vector(100), CUDA_R_64F,
                           CUSPARSE_SPSV_ALG_DEFAULT, d));
  check(cusparseDbsrmv(h, CUSPARSE_DIRECTION_ROW, N, 50, 30, 75, d, d, d, d, d, 2, d, d, d));
}

/// "linked", or "looked-up" in the way of CUDA's runtime.
template <class Function>
Function* reached(Function* linked, const char* name) {
  if (details.at(1) == "linked") return linked;
  using LookUp = decltype(cuGetProcAddress_v2);
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  for (const char* next : {"cuGetProcAddress", "cuGetProcAddress", name}) {
    check(reinterpret_cast<LookUp*>(function)(next, &function, 12000, 0, nullptr));
  }
  return reinterpret_cast<Function*>(function);
}

/// Three times over: calls on the default stream and on another, and then an end to their events.
void ending() {
  const std::string& way = details.at(0);
  if (way != "harmless-release" && way != "stream") {
    leave_context();
    check(cuDevicePrimaryCtxRelease(0));
  }
  for (int round = 0; round < 3; ++round) {
    CUcontext context = way == "context" ? create_context(0) : use_device(0);
    if (way == "context") check(cuCtxPushCurrent(context));
    CUstream stream = new_stream();
    axpy(stream, 5);
    axpy(nullptr, 5);
    if (way == "release") advance(from_ms(100));
    leave_context();
    if (way == "stream") check(reached(cuStreamDestroy, "cuStreamDestroy")(stream));
    if (way == "context") check(reached(cuCtxDestroy, "cuCtxDestroy")(context));
    if (way == "reset") check(reached(cuDevicePrimaryCtxReset, "cuDevicePrimaryCtxReset")(0));
    if (way == "release" || way == "harmless-release") {
      check(reached(cuDevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease")(0));
    }
    if (way == "unseen") kill_unseen(context);
  }
}

void destroyed_stream_then_reset() {
  CUstream stream = new_stream();
  axpy(stream, 5);
  check(cuStreamDestroy(stream));
  check(cuDevicePrimaryCtxReset(0));
}

void two_devices() {
  axpy(nullptr, 1000, 10);
  use_device(1);
  axpy(nullptr, 5, 11);
  leave_context();
  const Nanoseconds before = now();
  check(cuDevicePrimaryCtxReset(1));
  check(now() - before > from_ms(10));  // Only device 1 was waited for.
  CUcontext current = nullptr;
  check(cuCtxGetCurrent(&current));
  check(current != use_device(0));
}

void many_streams() {
  for (int stream = 0; stream < 300; ++stream) axpy(new_stream());
}

void passing_streams() {
  for (int round = 0; round < 1000; ++round) {
    CUstream stream = new_stream();
    axpy(stream);
    check(cuStreamDestroy(stream));
    advance(from_ms(1));
  }
  check(cuda().live_events() > 200);
}

/// Enough is queued elsewhere that laptime makes and reads events during the capture.
void capture() {
  CUstream captured = new_stream(CU_STREAM_DEFAULT);
  CUstream other = new_stream();
  axpy(captured, 2, 10);
  check(cuda().begin_capture(captured, CaptureMode::global));
  axpy(captured, 3, 11);
  const std::size_t queries = cuda().calls("EventQuery");
  axpy(other, 100, 12);
  check(cuda().calls("EventQuery") == queries);
  LibraryHandle refusing{nullptr, CUBLAS_STATUS_INVALID_VALUE};
  check(cublasDaxpy(refusing, 13, d, d, 1, d, 1) == 0);  // A record here would ruin the capture.
  Graph graph;
  check(cuda().end_capture(captured, graph));
  check(graph.nodes != 3 || cuda().capture_mode() != CaptureMode::global);
  axpy(captured, 2, 10);
}

void threads() {
  std::atomic<int> running{4};
  std::vector<std::thread> workers;
  for (int worker = 0; worker < 4; ++worker) {
    workers.emplace_back([&] {
      use_device(0);
      for (int round = 0; round < 100; ++round) {
        CUstream stream = new_stream();
        axpy(stream, 5);
        axpy(CU_STREAM_PER_THREAD, 5);
        check(cuStreamDestroy(stream));
      }
      --running;
    });
  }
  while (running > 0) {
    CUcontext context = nullptr;
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuDevicePrimaryCtxRelease(0));
  }
  for (std::thread& worker : workers) worker.join();
  check(cuDevicePrimaryCtxReset(0));
}

void forks() {
  axpy(new_stream(), 5);
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  int status = -1;
  waitpid(child, &status, 0);
  check(status);
}

/// One stream finishes its calls. Three on each device never do.
void blocked() {
  axpy(new_stream(), 5, 10);
  for (const int device : {0, 1, 0, 1, 0, 1}) {
    use_device(device);
    CUstream stream = new_stream();
    check(cuda().launch(stream, from_ms(1e9)));
    axpy(stream, 1, 11);
    leave_context();
  }
  if (details.at(0) != "reset") return;
  for (const int device : {0, 1}) check(cuDevicePrimaryCtxReset(device));
}

/// It takes longer than laptime waits for any one call.
void slow() {
  CUstream stream = new_stream();
  for (int call = 0; call < 11; ++call) {
    check(cuda().launch(stream, from_ms(1000)));
    axpy(stream);
  }
}

void busy_thread_at_exit() {
  static std::atomic<bool> has_begun{false};
  std::thread([] {
    use_device(0);
    for (CUstream stream = new_stream();; has_begun = true) {
      axpy(stream, 3);
      usleep(1000);
    }
  }).detach();
  while (!has_begun) usleep(1000);
}

/// Five calls have finished when the process leaves, and one never will.
void leaves() {
  const std::string& way = details.at(0);
  CUstream stream = new_stream();
  axpy(stream, 5, 10);
  advance(from_ms(100));
  check(cuda().launch(stream, from_ms(1e9)));
  if (way == "handler") usleep(200'000);
  axpy(stream, 1, 11);
  if (way == "_exit") _exit(0);
  if (way == "exec") execv("/bin/true", std::array<char*, 2>{std::string("true").data()}.data());
  if (way == "handler") {
    std::signal(SIGUSR2, [](int) {
      cuda().fail_always(launch_failure);  // Any use of the driver would now show in the report.
      _exit(0);
    });
    std::raise(SIGUSR2);
  }
  std::raise(SIGTERM);
}

void release_at_exit() {
  axpy(nullptr);
  std::atexit([] { check(cuDevicePrimaryCtxRelease(0)); });
  if (details.at(0) == "main") return axpy(nullptr, 20);
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context));
  std::thread([=] {
    check(cuCtxPushCurrent(context));
    axpy(nullptr, 19);
    // This is another library's first call.
    LibraryHandle handle;
    check(cusolverDnDgesvd(handle, 'A', 'S', 30, 20, d, 30, d, d, 30, d, 20, d, 1, d, d));
    std::exit(0);
  }).join();
}

void fault() {
  axpy(new_stream(), 5);
  cuda().fail_always(launch_failure);
}

void pending_loader_error() {
  check(dlopen("no such library", RTLD_NOW) != nullptr);
  axpy(nullptr, 5);
  check(dlerror() == nullptr);
}

void no_context() {
  leave_context();
  axpy(nullptr, 5);
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string, void (*)()> scenarios{
      {"dense", dense},
      {"matmul", matmul},
      {"sparse", sparse},
      {"ending", ending},
      {"destroyed-stream-then-reset", destroyed_stream_then_reset},
      {"two-devices", two_devices},
      {"many-streams", many_streams},
      {"passing-streams", passing_streams},
      {"capture", capture},
      {"threads", threads},
      {"forks", forks},
      {"blocked", blocked},
      {"slow", slow},
      {"busy-thread-at-exit", busy_thread_at_exit},
      {"leaves", leaves},
      {"release-at-exit", release_at_exit},
      {"fault", fault},
      {"loader-error", pending_loader_error},
      {"no-context", no_context}};
  if (count < 2) return 2;
  details.assign(arguments + 2, arguments + count);
  use_device(0);
  scenarios.find(arguments[1])->second();
  std::cout << cuda().waits() + polling_sleeps() << " waits\n";
}
