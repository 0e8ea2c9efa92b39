#pragma once

// The operations of each routine, as LAPACK Working Note 41 counts them, and the elements that it
// reads and writes, each once. Fractions are divided last, so that whole counts come out exact.

#include <algorithm>

namespace laptime::attach::blas {

/// A call's sizes and options, under the letters that routines.hpp gives them.
struct Problem {
  double m = 0;
  double n = 0;
  double k = 0;
  double right_hand_sides = 0;
  double below = 0;  ///< The diagonals of a band under the main one.
  double above = 0;
  bool is_left = true;  ///< The side on which the special matrix stands.
};

struct Count {
  double multiplications = 0;
  double additions = 0;
  double elements = 0;
  /// One factor of each product is real, so on complex data a multiplication is 2 flops instead
  /// of 6.
  bool has_real_factors = false;
};

using Counter = Count (*)(const Problem&);

constexpr Count operator+(const Count& left, const Count& right) {
  return {left.multiplications + right.multiplications, left.additions + right.additions,
          left.elements + right.elements};
}

/// A driver moves its matrix and its right-hand sides once, however many steps work on them.
constexpr Count moving(double elements, const Count& steps) {
  return {steps.multiplications, steps.additions, elements};
}

constexpr double triangle(double n) { return n * (n + 1) / 2; }

/// The entries of an m by n matrix that lie more than `width` diagonals under the main one.
constexpr double under_band(double m, double n, double width) {
  const double rows = std::max(m - 1 - width, 0.0);
  return triangle(rows) - triangle(std::max(rows - n, 0.0));
}

constexpr double half_band(const Problem& p) { return triangle(p.n) - under_band(p.n, p.n, p.k); }

// Level 1.
constexpr Count axpy(const Problem& p) { return {p.n, p.n, 3 * p.n}; }
constexpr Count axpby(const Problem& p) { return {2 * p.n, p.n, 3 * p.n}; }
constexpr Count scal(const Problem& p) { return {p.n, 0, 2 * p.n}; }
constexpr Count real_scal(const Problem& p) { return {p.n, 0, 2 * p.n, true}; }
constexpr Count copy(const Problem& p) { return {0, 0, 2 * p.n}; }
constexpr Count swap(const Problem& p) { return {0, 0, 4 * p.n}; }
constexpr Count dot(const Problem& p) { return {p.n, p.n, 2 * p.n}; }
constexpr Count nrm2(const Problem& p) { return {p.n, p.n, p.n, true}; }
constexpr Count asum(const Problem& p) { return {0, p.n, p.n}; }
constexpr Count iamax(const Problem& p) { return {0, 0, p.n}; }
constexpr Count rot(const Problem& p) { return {4 * p.n, 2 * p.n, 4 * p.n, true}; }

// Level 2.
constexpr Count product_with(double entries, double stored, double vectors) {
  return {entries, entries, stored + vectors};
}
constexpr Count gemv(const Problem& p) { return product_with(p.m * p.n, p.m * p.n, p.m + p.n); }
constexpr Count gbmv(const Problem& p) {
  const double entries = p.m * p.n - under_band(p.m, p.n, p.below) - under_band(p.n, p.m, p.above);
  return product_with(entries, entries, p.m + p.n);
}
constexpr Count symv(const Problem& p) { return product_with(p.n * p.n, triangle(p.n), 2 * p.n); }
constexpr Count sbmv(const Problem& p) {
  return product_with(2 * half_band(p) - p.n, half_band(p), 2 * p.n);
}
constexpr Count trmv(const Problem& p) {
  return {triangle(p.n), triangle(p.n - 1), triangle(p.n) + 2 * p.n};
}
constexpr Count tbmv(const Problem& p) {
  return {half_band(p), half_band(p) - p.n, half_band(p) + 2 * p.n};
}
constexpr Count ger(const Problem& p) { return product_with(p.m * p.n, 2 * p.m * p.n, p.m + p.n); }
constexpr Count syr(const Problem& p) {
  return product_with(triangle(p.n), 2 * triangle(p.n), p.n);
}
constexpr Count syr2(const Problem& p) {
  return product_with(2 * triangle(p.n), 2 * triangle(p.n), 2 * p.n);
}

// Level 3.
constexpr double order_of(const Problem& p) { return p.is_left ? p.m : p.n; }
constexpr Count gemm(const Problem& p) {
  return product_with(p.m * p.n * p.k, (p.m + p.n) * p.k, 2 * p.m * p.n);
}
constexpr Count gemmt(const Problem& p) {
  return product_with(triangle(p.n) * p.k, 2 * p.n * p.k, 2 * triangle(p.n));
}
constexpr Count symm(const Problem& p) {
  return product_with(p.m * p.n * order_of(p), triangle(order_of(p)), 3 * p.m * p.n);
}
constexpr Count syrk(const Problem& p) {
  return product_with(triangle(p.n) * p.k, p.n * p.k, 2 * triangle(p.n));
}
constexpr Count syr2k(const Problem& p) {
  return {p.k * p.n * p.n, p.k * p.n * p.n + p.n, 2 * p.n * p.k + 2 * triangle(p.n)};
}
constexpr Count triangular_product(double order, double columns) {
  return {columns * triangle(order), columns * triangle(order - 1),
          triangle(order) + 2 * order * columns};
}
constexpr Count trmm(const Problem& p) {
  return triangular_product(order_of(p), p.is_left ? p.n : p.m);
}

// LU.
constexpr Count lu(double rows, double columns) {
  const double m = std::max(rows, columns);
  const double n = std::min(rows, columns);
  const double both = 3 * m * n * n - n * n * n;
  return {(both + 3 * m * n - 3 * n * n + 4 * n) / 6, (both - 3 * m * n + n) / 6, 2 * m * n};
}
constexpr Count getrf(const Problem& p) { return lu(p.m, p.n); }
constexpr Count getrs(const Problem& p) {
  return {p.right_hand_sides * p.n * p.n, p.right_hand_sides * p.n * (p.n - 1),
          p.n * p.n + 2 * p.n * p.right_hand_sides};
}
constexpr Count gesv(const Problem& p) {
  return moving(2 * p.n * (p.n + p.right_hand_sides), lu(p.n, p.n) + getrs(p));
}
constexpr Count getri(const Problem& p) {
  const double both = 4 * p.n * p.n * p.n + 5 * p.n;
  return {(both + 3 * p.n * p.n) / 6, (both - 9 * p.n * p.n) / 6, 2 * p.n * p.n};
}

// Cholesky, and triangular matrices.
constexpr Count potrf(const Problem& p) {
  const double cube = p.n * p.n * p.n;
  return {(cube + 3 * p.n * p.n + 2 * p.n) / 6, (cube - p.n) / 6, 2 * triangle(p.n)};
}
constexpr Count potrs(const Problem& p) {
  return {2 * p.right_hand_sides * triangle(p.n), 2 * p.right_hand_sides * triangle(p.n - 1),
          triangle(p.n) + 2 * p.n * p.right_hand_sides};
}
constexpr Count posv(const Problem& p) {
  return moving(2 * (triangle(p.n) + p.n * p.right_hand_sides), potrf(p) + potrs(p));
}
constexpr Count potri(const Problem& p) {
  const double cube = p.n * p.n * p.n;
  return {(cube + 3 * p.n * p.n + 2 * p.n) / 3, (2 * cube - 3 * p.n * p.n + p.n) / 6,
          2 * triangle(p.n)};
}
constexpr Count trtrs(const Problem& p) { return triangular_product(p.n, p.right_hand_sides); }
constexpr Count trtri(const Problem& p) {
  const double both = p.n * p.n * p.n + 2 * p.n;
  return {(both + 3 * p.n * p.n) / 6, (both - 3 * p.n * p.n) / 6, 2 * triangle(p.n)};
}

// QR.
constexpr Count qr(double m, double n) {
  if (m > n) {
    const double both = 6 * m * n * n - 2 * n * n * n + 3 * n * n;
    return {(both + 6 * m * n + 23 * n) / 6, (both + 5 * n) / 6, 2 * m * n};
  }
  const double both = 6 * n * m * m - 2 * m * m * m - 3 * m * m;
  return {(both + 12 * m * n + 23 * m) / 6, (both + 6 * m * n + 5 * m) / 6, 2 * m * n};
}
constexpr Count geqrf(const Problem& p) { return qr(p.m, p.n); }
constexpr Count orgqr(const Problem& p) {
  const double both = 6 * p.m * p.n * p.k - 3 * (p.m + p.n) * p.k * p.k + 2 * p.k * p.k * p.k;
  return {(both + 6 * p.n * p.k - 3 * p.k * p.k - 5 * p.k) / 3,
          (both + 3 * (p.n - p.m) * p.k + p.k) / 3, p.m * (p.k + p.n)};
}
constexpr Count reflect_from_left(double m, double n, double k) {
  const double both = 2 * m * n * k - n * k * k;
  return {both + 2 * n * k, both + n * k, m * k + 2 * m * n};
}
constexpr Count ormqr(const Problem& p) {
  if (p.is_left) return reflect_from_left(p.m, p.n, p.k);
  const double both = 2 * p.m * p.n * p.k - p.m * p.k * p.k + p.m * p.k;
  return {both + p.n * p.k - triangle(p.k - 1), both, p.n * p.k + 2 * p.m * p.n};
}
/// A wide matrix is factorised as its transpose would be.
constexpr Count gels(const Problem& p) {
  const double m = std::max(p.m, p.n);
  const double n = std::min(p.m, p.n);
  return moving(2 * m * (n + p.right_hand_sides), qr(m, n) +
                                                      reflect_from_left(m, p.right_hand_sides, n) +
                                                      triangular_product(n, p.right_hand_sides));
}

/// For routines whose work depends on their data.
constexpr Count time_only(const Problem& /*p*/) { return {}; }

/// A complex multiplication is six flops, and an addition two.
constexpr double flops_of(const Count& count, bool is_complex) {
  if (!is_complex) return count.multiplications + count.additions;
  return (count.has_real_factors ? 2 : 6) * count.multiplications + 2 * count.additions;
}

}  // namespace laptime::attach::blas
