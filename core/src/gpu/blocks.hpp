#pragma once

#include <algorithm>

#include "gpu/sparse_product.hpp"
#include "gpu_runtime/gpu_device.hpp"
#include "kernels.hpp"

// What a GPU thread block does, as steps with a barrier between them. Written thus, the indexing
// can also be run and checked on a CPU, one thread after another.
namespace laptime::detail::LAPTIME_VENDOR {

inline constexpr unsigned block_threads = 256;

struct ThreadPlace {
  unsigned thread;
  unsigned block;
  unsigned blocks;

  LAPTIME_HOST_DEVICE std::size_t first() const {
    return std::size_t{block} * block_threads + thread;
  }
  LAPTIME_HOST_DEVICE std::size_t stride() const { return std::size_t{blocks} * block_threads; }
};

template <class Body>
struct UpdateBlock {
  static constexpr unsigned steps = 1;
  static constexpr unsigned shared_sums = 1;
  Body body;
  std::size_t size;

  LAPTIME_HOST_DEVICE void operator()(unsigned /*step*/, ThreadPlace place,
                                      kernel::Sums* /*shared*/) const {
    for (std::size_t i = place.first(); i < size; i += place.stride()) body(i);
  }
};

/// Each thread sums its entries; then the block halves its sums until one is left.
template <class Body>
struct ReduceBlock {
  static constexpr unsigned steps = 9;
  static constexpr unsigned shared_sums = block_threads;
  static_assert(block_threads >> (steps - 1) == 1);
  Body body;
  std::size_t size;
  kernel::Sums* partial;

  LAPTIME_HOST_DEVICE static void add(kernel::Sums& sums, kernel::Sums more) {
    sums.dot += more.dot;
    sums.squares += more.squares;
  }

  LAPTIME_HOST_DEVICE void operator()(unsigned step, ThreadPlace place,
                                      kernel::Sums* shared) const {
    if (step == 0) {
      kernel::Sums sums{0, 0};
      for (std::size_t i = place.first(); i < size; i += place.stride()) add(sums, body(i));
      shared[place.thread] = sums;
      return;
    }
    const unsigned half = block_threads >> step;
    if (place.thread >= half) return;
    add(shared[place.thread], shared[place.thread + half]);
    if (half == 1) partial[place.block] = shared[0];
  }
};

/// The Kernels table over `Launcher::launch(block, blocks, stream)`, which gives a Result.
template <class Launcher>
class BlockKernels {
 public:
  static const Kernels& table() {
    static constexpr Kernels entries{update, reduce, make_sparse_product};
    return entries;
  }

 private:
  template <class Block>
  static unsigned launch(Executor& executor, const Block& block, std::size_t most_blocks) {
    const auto blocks = static_cast<unsigned>(
        std::min((block.size + block_threads - 1) / block_threads, most_blocks));
    static_cast<const GpuDevice&>(executor.device()).use([&](GpuDevice::Access& access) {
      access.scope().check(Launcher::launch(block, blocks, access.stream()));
    });
    return blocks;
  }

  static void update(Executor& executor, std::size_t size, const kernel::Update& any_body) {
    std::visit(
        [&](auto body) {
          launch(executor, UpdateBlock<decltype(body)>{body, size}, std::size_t{1} << 20);
        },
        any_body);
  }

  static std::size_t reduce(Executor& executor, std::size_t size, const kernel::Reduction& any_body,
                            kernel::Sums* partial) {
    return std::visit(
        [&](auto body) {
          return launch(executor, ReduceBlock<decltype(body)>{body, size, partial},
                        most_partial_sums);
        },
        any_body);
  }
};

}  // namespace laptime::detail::LAPTIME_VENDOR
