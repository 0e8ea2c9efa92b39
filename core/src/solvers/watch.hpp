#pragma once

#include <laptime/core/solver.hpp>
#include <limits>
#include <optional>

namespace laptime::detail {

/// Follows a solve's relative residuals and says when it has diverged or stagnated.
///
/// Stopping a solve that would have converged is far worse than running a hopeless one for longer,
/// and healthy residuals both rise and stand still. So every limit here is generous.
class Watch {
 public:
  Watch(const SolverOptions& options, int max_iterations, Index rows);

  /// Takes a recomputed residual.
  std::optional<StopReason> at_restart(int iterations, double residual);

  /// Takes the method's own estimate.
  std::optional<StopReason> between_restarts(int iterations, double estimate);

  /// Starts again, for residuals that cannot be compared with the earlier ones.
  void forget() noexcept { seen_ = {}; }

  /// Starts again, and from now on also stops a solve that is far too slow to finish in time.
  void demand_pace() noexcept {
    forget();
    demands_pace_ = true;
  }

 private:
  /// The last residual that counted as progress.
  struct Mark {
    double residual = std::numeric_limits<double>::infinity();
    int iterations = 0;
  };

  struct Seen {
    double start = 0;  ///< The first residual, or 1 if that is more.
    Mark recomputed;
    Mark estimated;
    int idle_restarts = 0;         ///< Since `recomputed`.
    std::optional<int> surged_at;  ///< Unless the estimate has come back since.
    double lowest = std::numeric_limits<double>::infinity();  ///< Of the recomputed residuals.
    int still_restarts = 0;  ///< Since `lowest` fell by more than rounding.
  };

  bool is_progress(int iterations, double residual) const;
  std::optional<StopReason> without_progress(double residual) const;

  double tolerance_;
  int max_iterations_;
  double patience_;  ///< In iterations without a new lowest estimate.
  int patience_after_surge_;
  double come_back_;
  double least_gain_;  ///< A smaller one is not progress.
  bool demands_pace_ = false;
  Seen seen_;
};

}  // namespace laptime::detail
