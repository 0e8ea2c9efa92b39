#include "problem.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <laptime/core/poisson.hpp>

#include "matrix_files.hpp"

namespace laptime::cli {
namespace {

MatrixFile load_matrix(const std::string& name) {
  const std::string generator = name.substr(0, name.find(':'));
  if (generator != "poisson2d" && generator != "poisson3d") return read_matrix_file(name);
  std::int64_t side = 0;
  const char* const end = name.data() + name.size();
  const auto [stop, error] =
      std::from_chars(std::min(name.data() + generator.size() + 1, end), end, side);
  if (error != std::errc{} || stop != end) {
    throw InputError(
        fmt::format("{}: give the points a side as a whole number, as in {}:100", name, generator));
  }
  return {generator == "poisson2d" ? poisson2d(side) : poisson3d(side), {}, {}};
}

std::string with_member(const std::string& file, const std::string& member) {
  return member.empty() ? file : fmt::format("{}({})", file, member);
}

void load_rhs(const std::string& path, Index column, Problem& problem) {
  RhsFile file = read_rhs_file(path, column - 1);
  problem.rhs = std::move(file.column.values);
  if (file.member.empty() && file.column.columns == 1) return;
  problem.rhs_note = with_member(path, file.member);
  if (file.column.columns > 1) {
    problem.rhs_note +=
        fmt::format(": column {} of {}; --rhs-column picks another", column, file.column.columns);
  }
}

/// Mixes in a word at a time, with SplitMix64's finaliser, in which every bit affects every other.
class Digest {
 public:
  template <class Number>
  void add(const std::vector<Number>& numbers) {
    add_word(numbers.size());
    for (const Number number : numbers) {
      const double value = number == 0 ? 0.0 : number;  // -0 is 0.
      std::uint64_t word = 0;
      std::memcpy(&word, &value, sizeof word);
      add_word(word);
    }
  }

  std::string text() const { return fmt::format("{:016x}", state_); }

 private:
  void add_word(std::uint64_t word) {
    state_ = (state_ ^ word) + 0x9e3779b97f4a7c15;
    state_ = (state_ ^ (state_ >> 30)) * 0xbf58476d1ce4e5b9;
    state_ = (state_ ^ (state_ >> 27)) * 0x94d049bb133111eb;
    state_ ^= state_ >> 31;
  }

  std::uint64_t state_ = 0;
};

}  // namespace

Problem load_problem(const std::string& matrix, const std::string& rhs, Index rhs_column) {
  if (matrix == "-" && rhs == "-")
    throw InputError("only one of MATRIX and --rhs can be standard input");
  Problem problem;
  if (!rhs.empty()) load_rhs(rhs, rhs_column, problem);
  MatrixFile file = load_matrix(matrix);
  problem.matrix = std::move(file.matrix);
  problem.matrix_origin = with_member(matrix, file.member);
  if (rhs.empty() && !file.rhs_member.empty()) {
    problem.rhs_note = fmt::format(
        "ones; the archive also holds the right-hand side {}: {} to use it", file.rhs_member,
        matrix == "-" ? "give the archive's file as --rhs" : "add --rhs " + matrix);
  }
  const auto rows = static_cast<std::size_t>(problem.matrix.rows);
  if (problem.matrix.rows != problem.matrix.columns) {
    throw InputError(fmt::format("{} is not square: it has {} rows and {} columns",
                                 problem.matrix_origin, rows, problem.matrix.columns));
  }
  if (rhs.empty()) problem.rhs.assign(rows, 1);
  if (problem.rhs.size() != rows) {
    throw InputError(fmt::format("{} has {} entries, but the matrix has {} rows", rhs,
                                 problem.rhs.size(), rows));
  }
  return problem;
}

std::string input_digest(const Problem& problem) {
  Digest digest;
  digest.add(problem.matrix.row_offsets);
  digest.add(problem.matrix.column_indices);
  digest.add(problem.matrix.values);
  digest.add(problem.rhs);
  return digest.text();
}

}  // namespace laptime::cli
