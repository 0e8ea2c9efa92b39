#pragma once

#include "solvers/best_iterate.hpp"
#include "solvers/krylov.hpp"

namespace laptime::detail {

/// What a Solver keeps from one solve to the next.
struct Workspace {
  /// `chosen` has no automatic choice left. `inverse_diagonal` is empty without a preconditioner.
  Workspace(const Csr& system, SolverOptions chosen, const std::vector<double>& inverse_diagonal,
            bool is_automatic);

  Csr matrix;
  SolverOptions options;
  bool may_fall_back;
  Operations ops;
  Vector residual;
  BestIterate best;
  std::unique_ptr<KrylovMethod> method;
  std::unique_ptr<KrylovMethod> fallback;  ///< Made when first needed, since it is large.
};

/// Restarts and changes the method until the solve has converged or is hopeless.
SolveResult run_solve(Workspace& workspace, const Vector& b, Vector& x, int max_iterations);

}  // namespace laptime::detail
