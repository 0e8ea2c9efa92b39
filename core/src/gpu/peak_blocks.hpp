#pragma once

#include <algorithm>

#include "gpu/blocks.hpp"
#include "peaks.hpp"

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define LAPTIME_DEVICE_UNROLL _Pragma("unroll")
#else
#define LAPTIME_DEVICE_UNROLL
#endif

// The kernels that measure a GPU's arithmetic peaks and its cache's bandwidth.
namespace laptime::detail::LAPTIME_VENDOR {

/// Independent chains of multiply-adds in registers. Each thread stores how many it has done.
template <class Number>
struct MultiplyAddBlock {
  static constexpr unsigned steps = 1;
  static constexpr unsigned shared_sums = 1;
  static constexpr unsigned chains = 8;
  static constexpr unsigned per_round = 16 * chains;
  double* counts;
  unsigned rounds;
  /// As arguments of the kernel, these are unknown to the compiler.
  Number factor = 1;
  Number addend = 1;

  LAPTIME_HOST_DEVICE void operator()(unsigned /*step*/, ThreadPlace place,
                                      kernel::Sums* /*shared*/) const {
    // Chains that started alike, in one thread or in all, would be computed only once.
    Number sums[chains];
    LAPTIME_DEVICE_UNROLL
    for (unsigned chain = 0; chain < chains; ++chain) sums[chain] = Number(place.thread + chain);
    for (unsigned round = 0; round < rounds; ++round) {
      LAPTIME_DEVICE_UNROLL
      for (unsigned done = 0; done < per_round; ++done) {
        sums[done % chains] = sums[done % chains] * factor + addend;
      }
    }
    Number count = 0;
    LAPTIME_DEVICE_UNROLL
    for (unsigned chain = 0; chain < chains; ++chain) {
      count += sums[chain] - Number(place.thread + chain);
    }
    counts[place.first()] = count;
  }
};

/// Each block reads one tile, and there are many more blocks than tiles. The tiles together fit in
/// the last cache level, and are too many for the first.
struct CacheReadBlock {
  static constexpr unsigned steps = 1;
  static constexpr unsigned shared_sums = 1;
  static constexpr unsigned tile_size = 16 * block_threads;
  double* data;  ///< None is negative.
  unsigned tiles;

  LAPTIME_HOST_DEVICE void operator()(unsigned /*step*/, ThreadPlace place,
                                      kernel::Sums* /*shared*/) const {
    double* mine = data + std::size_t{place.block % tiles} * tile_size + place.thread;
    double sum = 0;
    LAPTIME_DEVICE_UNROLL
    for (unsigned i = 0; i < tile_size; i += block_threads) sum += mine[i];
    if (sum < 0) *mine = sum;  // This never happens, but it keeps the reads from being left out.
  }
};

/// Runs those blocks through `Launcher::launch(block, blocks, stream)`, which gives a Result.
template <class Launcher>
class KernelPeaks {
 public:
  static void add(Executor& executor, HardwareLimits& limits) {
    const auto release = [&](void* memory) { executor.deallocate(memory); };
    const std::unique_ptr<void, decltype(release)> memory(executor.allocate(data_bytes), release);
    const KernelPeaks probe(static_cast<const GpuDevice&>(executor.device()),
                            static_cast<double*>(memory.get()));
    limits.gflops = {probe.template gflops<double>(), probe.template gflops<float>(), 0};
    limits.cache_gbs = probe.cache_gbs(limits.cache_bytes);  // It reads the counts that those left.
  }

 private:
  /// Enough to fill the largest device several times over.
  static constexpr unsigned filling_blocks = 8192;
  static constexpr std::size_t filling_threads = std::size_t{filling_blocks} * block_threads;
  static constexpr std::size_t data_bytes = filling_threads * sizeof(double);

  KernelPeaks(const GpuDevice& device, double* data) : device_(device), data_(data) {}

  template <class Block>
  void launch(const Block& block, unsigned blocks) const {
    device_.use([&](GpuDevice::Access& access) {
      access.scope().check(Launcher::launch(block, blocks, access.stream()));
    });
  }

  /// Devices differ a thousandfold, so `queue(size)` grows until its launch no longer matters.
  /// Gives the best size for each nanosecond.
  template <class Queue>
  double best_rate(unsigned size, unsigned largest, Queue queue) const {
    constexpr double long_enough_ms = 4;
    const auto shortest_ms = [&](int times) {
      const std::vector<double> ms = device_.time_repeatedly(times, [&] { queue(size); });
      return *std::min_element(ms.begin(), ms.end());
    };
    while (size < largest && shortest_ms(2) < long_enough_ms) size *= 2;
    return 1e-6 * size / shortest_ms(4);
  }

  template <class Number>
  double gflops() const {
    using Block = MultiplyAddBlock<Number>;
    constexpr double flops_per_round = 2.0 * Block::per_round * filling_threads;
    return flops_per_round * best_rate(4, 1 << 13, [&](unsigned rounds) {
             launch(Block{data_, rounds}, filling_blocks);
           });
  }

  double cache_gbs(double cache_bytes) const {
    constexpr double tile_bytes = CacheReadBlock::tile_size * sizeof(double);
    // Large devices keep a copy of the data in each half of their cache.
    const auto tiles =
        static_cast<unsigned>(std::min(cache_bytes / 4, double{data_bytes}) / tile_bytes);
    if (tiles == 0) return 0;
    return tile_bytes * best_rate(1 << 14, 1 << 21, [&](unsigned blocks) {
             launch(CacheReadBlock{data_, tiles}, blocks);
           });
  }

  const GpuDevice& device_;
  double* data_;
};

}  // namespace laptime::detail::LAPTIME_VENDOR
