#pragma once

#include <functional>
#include <laptime/core/csr.hpp>
#include <optional>

namespace laptime {

/// `automatic` is CG for a symmetric matrix with a positive diagonal, else BiCGSTAB. If that
/// gives up, GMRES takes over.
enum class Method { automatic, cg, bicgstab, gmres };

/// `automatic` is Jacobi unless the diagonal has a zero.
enum class Preconditioner { automatic, none, jacobi };

/// Why a solve ended. After any but the first two, x is the best iterate that was kept.
enum class StopReason {
  converged,
  iteration_limit,
  breakdown,   ///< The method had to divide by zero.
  not_finite,  ///< A NaN or an infinity appeared.
  diverged,    ///< The residual grew far past the one at the start.
  stagnated    ///< The residual stopped falling. Never with a tolerance of 0.
};

/// Names as the program spells them, and the reason as a phrase.
LAPTIME_EXPORT const char* to_string(Method method) noexcept;
LAPTIME_EXPORT const char* to_string(Preconditioner preconditioner) noexcept;
LAPTIME_EXPORT const char* to_string(StopReason reason) noexcept;

/// What a Solver is made with; its constructor checks them.
struct SolverOptions {
  Method method = Method::automatic;
  Preconditioner preconditioner = Preconditioner::automatic;
  double tolerance = 1e-8;  ///< On |b - Ax| / |b|; see also SolveResult::converged().
  int max_iterations = 10'000;
  int restart = 30;  ///< GMRES's basis size.
  /// If set, is told the iterations so far and the method's own estimate of the residual.
  std::function<void(int iterations, double relative_residual)> on_iteration;
};

/// How the automatic method ended before GMRES took over.
struct Fallback {
  StopReason reason = StopReason::breakdown;
  int iterations = 0;
};

/// How far a solve got.
struct SolveResult {
  int iterations = 0;
  double relative_residual = 0;  ///< Recomputed from x.
  StopReason reason = StopReason::iteration_limit;
  /// The relative residual with each row divided by its largest entry, so that rows with a large
  /// penalty cannot hide the others.
  double row_scaled_residual = 0;
  /// Set if the residual met the tolerance while the row-scaled one did not: the iterations until
  /// then. The solve went on with the rows scaled.
  std::optional<int> rows_scaled_after = std::nullopt;
  std::optional<Fallback> fallback = std::nullopt;

  /// True only if the recomputed residual meets the tolerance, and the row-scaled one is within ten
  /// times it or, where rounding or merely uneven rows explain that, within its square root.
  bool converged() const noexcept { return reason == StopReason::converged; }
};

/// An iterative solver for one matrix. It runs one solve at a time, and allocates nothing in it
/// but GMRES's basis, on the first fallback.
class LAPTIME_EXPORT Solver {
 public:
  /// Does the set-up, as the region "setup". Throws InputError for a matrix that is empty or not
  /// square, a bad option, or Jacobi with a zero on the diagonal; or DeviceError.
  explicit Solver(const Csr& matrix, SolverOptions options = {});
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// What `automatic` came to. Every solve starts with these.
  Method method() const noexcept;
  Preconditioner preconditioner() const noexcept;

  /// Solves A x = b starting from `x`, as the region "solve". A zero b gives a zero x.
  /// Failing to converge is a result, not an error.
  /// Throws InputError if sizes or executors differ or b overlaps x; or DeviceError.
  SolveResult solve(const Vector& b, Vector& x);

  /// The same with another iteration limit, as for a warm-up. A negative one is an InputError.
  SolveResult solve(const Vector& b, Vector& x, int max_iterations);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace laptime
