// The only file of the library that needs a GPU compiler.

#if defined(LAPTIME_VENDOR_HIP)
#include <hip/hip_runtime.h>
#endif

#include "gpu/blocks.hpp"
#include "gpu/peak_blocks.hpp"

namespace laptime::detail::LAPTIME_VENDOR {

// Static, since hipcc exports kernels from a shared library whatever their visibility.
template <class Block>
static __global__ void __launch_bounds__(block_threads) run(Block block) {
  __shared__ kernel::Sums shared[Block::shared_sums];
#pragma unroll
  for (unsigned step = 0; step < Block::steps; ++step) {
    if (step > 0) __syncthreads();
    block(step, ThreadPlace{threadIdx.x, blockIdx.x, gridDim.x}, shared);
  }
}

struct DeviceLauncher {
  // Unlike <<<>>>, this call returns its error, which keeps it apart from the application's.
  template <class Block>
  static Result launch(Block block, unsigned blocks, Stream stream) {
    void* arguments[] = {&block};
    return LAPTIME_GPU_CALL(LaunchKernel, reinterpret_cast<const void*>(&run<Block>), dim3(blocks),
                            dim3(block_threads), arguments, 0, stream);
  }
};

const Kernels& kernels() { return BlockKernels<DeviceLauncher>::table(); }

void add_kernel_peaks(Executor& executor, HardwareLimits& limits) {
  KernelPeaks<DeviceLauncher>::add(executor, limits);
}

}  // namespace laptime::detail::LAPTIME_VENDOR
