// In place of the kernels that measure peaks. Running all their threads would take minutes, so the
// last one stands for them all.

#include "gpu/peak_blocks.hpp"
#include "simulated/vendor.hpp"

namespace laptime::detail::LAPTIME_VENDOR {
namespace {

struct LastThreadLauncher {
  /// The time comes from the multiply-adds that the thread did, not from those that it should do.
  template <class Number>
  static Result launch(const MultiplyAddBlock<Number>& block, unsigned blocks, Stream stream) {
    const ThreadPlace last = run_last_thread(block, blocks);
    const double flops = 2 * block.counts[last.first()] * static_cast<double>(last.stride());
    const simulated::Costs& costs = simulation().costs;
    return queue(stream, flops / (std::is_same_v<Number, float> ? costs.fp32_flops_per_ns
                                                                : costs.fp64_flops_per_ns));
  }

  static Result launch(const CacheReadBlock& block, unsigned blocks, Stream stream) {
    run_last_thread(block, blocks);
    constexpr double tile_bytes = CacheReadBlock::tile_size * sizeof(double);
    const simulated::Costs& costs = simulation().costs;
    const bool fits = block.tiles * tile_bytes <= simulated::Runtime::cache_bytes;
    return queue(stream,
                 blocks * tile_bytes / (fits ? costs.cache_bytes_per_ns : costs.bytes_per_ns));
  }

  template <class Block>
  static ThreadPlace run_last_thread(const Block& block, unsigned blocks) {
    const ThreadPlace last{block_threads - 1, blocks - 1, blocks};
    block(0, last, nullptr);
    return last;
  }

  static Result queue(Stream stream, double ns) {
    const auto duration = simulation().kernel_time(0) + static_cast<simulated::Nanoseconds>(ns);
    return {to_vendor(simulation().launch(stream, duration)), LAPTIME_GPU_PREFIX "LaunchKernel"};
  }
};

}  // namespace

void add_kernel_peaks(Executor& executor, HardwareLimits& limits) {
  KernelPeaks<LastThreadLauncher>::add(executor, limits);
}

}  // namespace laptime::detail::LAPTIME_VENDOR
