#include <omp.h>

#include <algorithm>
#include <array>
#include <optional>

#include "backends/fork_safety.hpp"
#include "kernels.hpp"
#include "model/caller_state.hpp"
#include "peaks.hpp"

namespace laptime::detail::host {
namespace {

/// Calls `work(chunk, begin, end)` over [0, size) and gives the number of chunks. They do not
/// depend on the number of threads, so neither does a sum over them.
template <class ChunkWork>
std::size_t for_each_chunk(std::size_t size, std::size_t cost, const ChunkWork& work) {
  const std::size_t chunks = std::clamp<std::size_t>(cost / smallest_chunk, 1, most_partial_sums);
  if (chunks == 1) {
    work(0, 0, size);
    return 1;
  }
#pragma omp parallel if (can_use_openmp())
  {
    // Each thread has its own floating-point traps. The caller has seen to those of thread 0.
    std::optional<KeptCallerState> kept;
    if (omp_get_thread_num() != 0) kept.emplace();
#pragma omp for schedule(static) nowait
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      work(chunk, size * chunk / chunks, size * (chunk + 1) / chunks);
    }
  }
  return chunks;
}

template <class Body>
void update_range(const Body body, std::size_t begin, std::size_t end) {
#pragma omp simd
  for (std::size_t i = begin; i < end; ++i) body(i);
}

template <class Body>
kernel::Sums reduce_range(const Body body, std::size_t begin, std::size_t end) {
  // Independent sums let the additions overlap.
  constexpr std::size_t lanes = 8;
  std::array<double, lanes> dot{};
  std::array<double, lanes> squares{};
  for (; begin + lanes <= end; begin += lanes) {
#pragma omp simd
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      dot[lane] += body(begin + lane).dot;
      squares[lane] += body(begin + lane).squares;
    }
  }
  kernel::Sums sums{0, 0};
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const kernel::Sums rest = begin + lane < end ? body(begin + lane) : kernel::Sums{0, 0};
    sums.dot += dot[lane] + rest.dot;
    sums.squares += squares[lane] + rest.squares;
  }
  return sums;
}

void update(Executor& /*executor*/, std::size_t size, const kernel::Update& any_body) {
  std::visit(
      [&](const auto& body) {
        for_each_chunk(size, size, [&](std::size_t, std::size_t begin, std::size_t end) {
          update_range(body, begin, end);
        });
      },
      any_body);
}

std::size_t reduce(Executor& /*executor*/, std::size_t size, const kernel::Reduction& any_body,
                   kernel::Sums* partial) {
  return std::visit(
      [&](const auto& body) {
        return for_each_chunk(size, size,
                              [&](std::size_t chunk, std::size_t begin, std::size_t end) {
                                partial[chunk] = reduce_range(body, begin, end);
                              });
      },
      any_body);
}

class HostProduct final : public SparseProduct {
 public:
  explicit HostProduct(const CsrStorage& matrix) : matrix_(matrix) {}

  void apply(const double* x, double* y) override {
    const Index* offsets = matrix_.row_offsets.data();
    const Index* columns = matrix_.column_indices.data();
    const double* values = matrix_.values.data();
    const auto multiply_rows = [=](std::size_t, std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        double sum = 0;
        for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
          sum += values[entry] * x[columns[entry]];
        }
        y[row] = sum;
      }
    };
    for_each_chunk(static_cast<std::size_t>(matrix_.rows), matrix_.values.size(), multiply_rows);
  }

 private:
  const CsrStorage& matrix_;
};

std::unique_ptr<SparseProduct> make_product(const CsrStorage& matrix) {
  return std::make_unique<HostProduct>(matrix);
}

}  // namespace

void start_threads(const CsrStorage& matrix) {
  const auto rows = static_cast<std::size_t>(matrix.rows);
  for_each_chunk(rows, std::max(rows, matrix.values.size()),
                 [](std::size_t, std::size_t, std::size_t) {});
}

const Kernels& kernels() {
  static constexpr Kernels table{update, reduce, make_product};
  return table;
}

}  // namespace laptime::detail::host
