// Your own kernels and a cuBLAS call, on your own streams. Links laptime::executors only.

#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <iostream>
#include <laptime/executors.hpp>

__global__ void fill(double* x, int size, double value) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) x[i] = value;
}

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error("cuBLAS status " + std::to_string(status));
  }
}

int main() try {
  constexpr int size = 1 << 24;
  cudaStream_t stream = nullptr;
  cudaStream_t side_stream = nullptr;
  cublasHandle_t blas = nullptr;
  double* x = nullptr;
  double* y = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaStreamCreateWithFlags(&side_stream, cudaStreamNonBlocking));
  check(cublasCreate(&blas));
  check(cublasSetStream(blas, stream));  // A library must work on the stream that is timed.
  check(cudaMalloc(&x, size * sizeof(double)));
  check(cudaMalloc(&y, size * sizeof(double)));

  auto exec = laptime::CudaExecutor::create(0, stream);
  exec->measure_bandwidth();
  exec->enable_profiling();
  laptime::Lane side = exec->lane("side", side_stream);
  {
    auto region = side.region("clear y", laptime::Work{size * sizeof(double)});
    check(cudaMemsetAsync(y, 0, size * sizeof(double), side_stream));
  }
  for (int step = 0; step < 100; ++step) {
    {
      auto region = exec->region("fill", laptime::Work{size * sizeof(double)});
      fill<<<size / 256, 256, 0, stream>>>(x, size, step);
      check(cudaGetLastError());
    }
    if (step == 0) exec->wait_for(side);  // Clearing y may overlap the first fill.
    auto region = exec->region("cublasDaxpy", laptime::Work{3 * size * sizeof(double), 2 * size});
    const double half = 0.5;
    check(cublasDaxpy(blas, size, &half, x, 1, y, 1));
  }
  exec->close();  // Before the streams go.
  std::cout << exec->profile();

  check(cudaFree(x));
  check(cudaFree(y));
  check(cublasDestroy(blas));
  check(cudaStreamDestroy(stream));
  check(cudaStreamDestroy(side_stream));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
