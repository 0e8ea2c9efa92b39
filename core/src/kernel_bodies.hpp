#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define LAPTIME_HOST_DEVICE __host__ __device__
#else
#define LAPTIME_HOST_DEVICE
#endif

/// What each vector kernel does to entry i, on any executor.
namespace laptime::detail::kernel {

/// A kernel's region, and what it must read plus write and compute for each entry.
struct Model {
  const char* name;
  int doubles_moved;
  int flops;
};

struct Fill {
  static constexpr Model model{"fill", 1, 0};
  double* x;
  double value;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const { x[i] = value; }
};

struct Scale {
  static constexpr Model model{"scale", 2, 1};
  double* y;
  double alpha;
  const double* x;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const { y[i] = alpha * x[i]; }
};

struct Axpy {
  static constexpr Model model{"axpy", 3, 2};
  double* y;
  double alpha;
  const double* x;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const { y[i] += alpha * x[i]; }
};

/// Two updates in one launch. The second may write what the first reads.
struct AxpyPair {
  static constexpr Model model{"axpy", 6, 4};
  Axpy first;
  Axpy second;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const {
    first(i);
    second(i);
  }
};

struct Xpay {
  static constexpr Model model{"direction", 3, 2};
  double* y;
  double alpha;
  const double* x;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const { y[i] = x[i] + alpha * y[i]; }
};

struct BicgstabDirection {
  static constexpr Model model{"direction", 4, 4};
  double* p;
  const double* r;
  const double* v;
  double beta;
  double omega;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const {
    p[i] = r[i] + beta * (p[i] - omega * v[i]);
  }
};

struct Jacobi {
  static constexpr Model model{"preconditioner", 3, 1};
  double* z;
  const double* inverse_diagonal;
  const double* r;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const { z[i] = inverse_diagonal[i] * r[i]; }
};

/// Turns A x, held in r, into the scaled residual.
struct Residual {
  static constexpr Model model{"axpy", 3, 2};
  double* r;
  const double* b;
  double scale;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const { r[i] = scale * (b[i] - r[i]); }
};

/// Gives each row of a matrix the factor that brings its largest entry to 1, or 1 if there is none.
struct RowWeight {
  static constexpr Model model{"row weights", 1, 1};  ///< Apart from reading the matrix.
  double* weights;
  const std::int32_t* row_offsets;
  const double* values;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const {
    double largest = 0;
    for (std::int32_t entry = row_offsets[i]; entry < row_offsets[i + 1]; ++entry) {
      const double size = values[entry] < 0 ? -values[entry] : values[entry];
      if (size > largest) largest = size;
    }
    weights[i] = largest > 0x1p-1022 ? 1 / largest : 1;
  }
};

struct ScaleRows {
  static constexpr Model model{"row scaling", 3, 1};
  double* y;
  const double* weights;
  const double* x;
  LAPTIME_HOST_DEVICE void operator()(std::size_t i) const { y[i] = weights[i] * x[i]; }
};

/// Reductions give two sums, since on a GPU each costs a wait.
struct Sums {
  double dot;
  double squares;
};

struct Dot {
  static constexpr Model model{"dot", 2, 2};
  const double* x;
  const double* y;
  LAPTIME_HOST_DEVICE Sums operator()(std::size_t i) const { return {x[i] * y[i], 0}; }
};

struct DotAndSquares {
  static constexpr Model model{"dot", 2, 4};
  const double* x;
  const double* y;
  LAPTIME_HOST_DEVICE Sums operator()(std::size_t i) const { return {x[i] * y[i], x[i] * x[i]}; }
};

struct Squares {
  static constexpr Model model{"norm", 1, 2};
  const double* x;
  LAPTIME_HOST_DEVICE Sums operator()(std::size_t i) const { return {0, x[i] * x[i]}; }
};

/// DotAndSquares of the two vectors with their rows scaled.
struct ScaledDotAndSquares {
  static constexpr Model model{"dot", 3, 6};
  const double* x;
  const double* y;
  const double* weights;
  LAPTIME_HOST_DEVICE Sums operator()(std::size_t i) const {
    const double scaled = weights[i] * x[i];
    return {scaled * (weights[i] * y[i]), scaled * scaled};
  }
};

/// CG must keep its inner product, in which the matrix is symmetric.
struct DotAndScaledSquares {
  static constexpr Model model{"dot", 3, 5};
  const double* x;
  const double* y;
  const double* weights;
  LAPTIME_HOST_DEVICE Sums operator()(std::size_t i) const {
    const double scaled = weights[i] * x[i];
    return {x[i] * y[i], scaled * scaled};
  }
};

struct ScaledSquares {
  static constexpr Model model{"norm", 2, 3};
  const double* x;
  const double* weights;
  LAPTIME_HOST_DEVICE Sums operator()(std::size_t i) const {
    const double scaled = weights[i] * x[i];
    return {0, scaled * scaled};
  }
};

using Update = std::variant<Fill, Scale, Axpy, AxpyPair, Xpay, BicgstabDirection, Jacobi, Residual,
                            RowWeight, ScaleRows>;
using Reduction = std::variant<Dot, DotAndSquares, Squares, ScaledDotAndSquares,
                               DotAndScaledSquares, ScaledSquares>;

}  // namespace laptime::detail::kernel
