// For a real GPU: destroys streams and resets the device through CUDA's static runtime, whose own
// functions laptime cannot see, while cuBLAS's work is still queued.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <iostream>

namespace {

void require(int status, int line = __builtin_LINE()) {
  if (status == 0) return;
  std::cerr << "CUDA or cuBLAS status " << status << " in line " << line << '\n';
  std::exit(1);
}

}  // namespace

int main() {
  constexpr int size = 1 << 20;
  const double factor = 0.5;
  for (int round = 0; round < 3; ++round) {
    void* memory = nullptr;
    cublasHandle_t blas = nullptr;
    require(cudaMalloc(&memory, sizeof(double) * 2 * size));
    require(cublasCreate(&blas));
    auto* const x = static_cast<double*>(memory);
    for (const bool destroys_stream : {true, false}) {
      cudaStream_t stream = nullptr;
      require(cudaStreamCreate(&stream));
      require(cublasSetStream(blas, stream));
      for (int call = 0; call < 50; ++call) {
        require(cublasDaxpy(blas, size, &factor, x, 1, x + size, 1));
      }
      require(cublasSetStream(blas, nullptr));
      if (destroys_stream) require(cudaStreamDestroy(stream));
    }
    require(cublasDestroy(blas));
    require(cudaDeviceReset());
  }
}
