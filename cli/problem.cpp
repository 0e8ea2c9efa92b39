#include "problem.hpp"

#include <fmt/format.h>

#include <charconv>
#include <laptime/core/matrix_market.hpp>
#include <laptime/core/poisson.hpp>

namespace laptime::cli {
namespace {

CsrData load_matrix(const std::string& name) {
  const std::string generator = name.substr(0, name.find(':'));
  if (generator != "poisson2d" && generator != "poisson3d") return read_matrix_market(name);
  std::int64_t side = 0;
  const char* const end = name.data() + name.size();
  const auto [stop, error] =
      std::from_chars(std::min(name.data() + generator.size() + 1, end), end, side);
  if (error != std::errc{} || stop != end) {
    throw InputError(
        fmt::format("{}: give the points a side as a whole number, as in {}:100", name, generator));
  }
  return generator == "poisson2d" ? poisson2d(side) : poisson3d(side);
}

}  // namespace

Problem load_problem(const std::string& matrix, const std::string& rhs) {
  if (matrix == "-" && rhs == "-")
    throw InputError("only one of MATRIX and --rhs can be standard input");
  Problem problem;
  if (!rhs.empty()) problem.rhs = read_matrix_market_vector(rhs);
  problem.matrix = load_matrix(matrix);
  const auto rows = static_cast<std::size_t>(problem.matrix.rows);
  if (problem.matrix.rows != problem.matrix.columns) {
    throw InputError(fmt::format("{} is not square: it has {} rows and {} columns", matrix, rows,
                                 problem.matrix.columns));
  }
  if (rhs.empty()) problem.rhs.assign(rows, 1);
  if (problem.rhs.size() != rows) {
    throw InputError(fmt::format("{} has {} entries, but the matrix has {} rows", rhs,
                                 problem.rhs.size(), rows));
  }
  return problem;
}

}  // namespace laptime::cli
