#include "outcome.hpp"

#include <fmt/format.h>

#include <cmath>

#include "output.hpp"

namespace laptime::cli {
namespace {

/// A residual below this that will not fall further is most likely rounding.
constexpr double near_rounding = 1e-11;

bool gave_up(const SolveResult& result) {
  return !result.converged() && result.reason != StopReason::iteration_limit;
}

/// The residual that kept the solve from converging.
double unmet_residual(const SolveResult& result, const SolverOptions& options) {
  return result.relative_residual <= options.tolerance ? result.row_scaled_residual
                                                       : result.relative_residual;
}

std::vector<std::string> advice_for(const SolveResult& result, const SolverOptions& options) {
  if (result.reason == StopReason::iteration_limit) return {"a higher --max-iterations"};
  if (result.reason == StopReason::not_finite)
    return {"scaling the matrix and b, whose values may be too large or too small"};
  const double reached = unmet_residual(result, options);
  // Rounded up, so that the solve does reach it.
  const std::string looser = fmt::format("--tolerance {:.0e}", 2 * reached);
  if (reached < near_rounding) return {looser + ", as rounding allows no smaller residual"};
  std::vector<std::string> advice;
  if (options.method != Method::gmres && !result.fallback) {
    advice.emplace_back(options.method == Method::cg
                            ? "--solver gmres, as cg needs a symmetric, positive definite matrix"
                            : "--solver gmres");
  } else if (options.method == Method::gmres) {
    advice.emplace_back("--solver bicgstab, or a longer --restart");
  } else {
    advice.emplace_back("--solver gmres with a longer --restart");
  }
  if (reached < 1e-3) advice.push_back(looser + ", if that is close enough");
  advice.emplace_back(
      "checking whether the matrix is singular, as with pure Neumann boundaries: b must then be in "
      "its range");
  return advice;
}

}  // namespace

void print_outcome(const SolveResult& result, const SolverOptions& options) {
  if (result.fallback) {
    print_field("fallback",
                fmt::format("{}: {} after {} iterations; {}", to_string(options.method),
                            to_string(result.fallback->reason), result.fallback->iterations,
                            gave_up(result) ? "gmres did not converge either" : "gmres took over"));
  }
  if (result.rows_scaled_after) {
    print_field(
        "scaling",
        fmt::format("after {} iterations only the large rows met the tolerance, so the rows were "
                    "scaled; row-scaled residual {:.2e}",
                    *result.rows_scaled_after, result.row_scaled_residual));
  }
  const std::string outcome =
      result.converged() ? "converged in"
                         : fmt::format("not converged: {} after", to_string(result.reason));
  const std::string caveat =
      !result.converged() && result.relative_residual <= options.tolerance
          ? fmt::format(", but row-scaled residual {:.2e}", result.row_scaled_residual)
          : "";
  print_field("result", fmt::format("{} {} iterations, relative residual {:.2e}{}", outcome,
                                    result.iterations, result.relative_residual, caveat));
  if (result.converged()) return;
  if (gave_up(result) && std::isfinite(result.relative_residual))
    print_field("solution", "the best iterate, not the last");
  for (const std::string& advice : advice_for(result, options)) print_field("try", advice);
}

}  // namespace laptime::cli
