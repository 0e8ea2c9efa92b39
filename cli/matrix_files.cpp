#include "matrix_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "archive.hpp"
#include "model/text.hpp"

namespace laptime::cli {
namespace {

using Members = std::vector<std::string>;

std::string stem_of(const std::string& member) { return std::filesystem::path(member).stem(); }

/// Leaves out the "._" twins that macOS adds.
bool is_matrix_market_member(const std::filesystem::path& member) {
  return detail::lower_case(member.extension().native()) == ".mtx" &&
         member.filename().native().front() != '.';
}

/// In the SuiteSparse collection, NAME_B.mtx with a capital is a second matrix.
bool is_rhs_member(const std::string& member) {
  if (!is_matrix_market_member(member)) return false;
  const std::string stem = stem_of(member);
  const std::string last_word = stem.substr(stem.rfind('_') + 1);
  return last_word == "b" || last_word == "rhs";
}

/// NAME/NAME.mtx, as the SuiteSparse collection has it.
bool is_named_for_its_folder(const std::filesystem::path& member) {
  return member.stem() == member.parent_path().filename();
}

/// The lower, the likelier that a member is the matrix.
std::tuple<bool, bool, std::size_t> matrix_rank(const std::string& member) {
  return {!is_named_for_its_folder(member), is_rhs_member(member), stem_of(member).size()};
}

/// Whether `other` is plainly something that goes with `matrix`, and no second candidate.
bool accompanies(const std::string& other, const std::string& matrix) {
  if (is_named_for_its_folder(other)) return false;
  return is_named_for_its_folder(matrix) || is_rhs_member(other) ||
         stem_of(other).rfind(stem_of(matrix) + '_', 0) == 0;
}

std::string listed(const Members& members) {
  constexpr std::size_t most = 5;
  std::string text;
  for (std::size_t index = 0; index < std::min(members.size(), most); ++index)
    text.append(index == 0 ? "" : ", ").append(members[index]);
  if (members.size() > most) text += fmt::format(" and {} more", members.size() - most);
  return members.empty() ? "no files" : text;
}

[[noreturn]] void refuse_archive(const detail::Source& input, const char* fault,
                                 const Members& members) {
  throw InputError(
      fmt::format("{} is an archive with {}; it holds {}", input.name(), fault, listed(members)));
}

}  // namespace

MatrixFile read_matrix_file(const std::string& path) {
  detail::FileSource input(path);
  MatrixFile found;
  bool is_archive = true;
  Members all;
  // The archive is read once, so the likeliest member so far is read before the others are known.
  std::exception_ptr failure;
  for_each_file_in(input, [&](const std::string& member, detail::Source& file) {
    if (member.empty()) {
      is_archive = false;
      found.matrix = detail::read_matrix(file);
      return;
    }
    all.push_back(member);
    if (!is_matrix_market_member(member)) return;
    if (!found.member.empty() && matrix_rank(found.member) <= matrix_rank(member)) return;
    found.member = member;
    failure = nullptr;
    try {
      found.matrix = detail::read_matrix(file);
    } catch (const InputError&) {
      if (is_named_for_its_folder(member)) throw;
      failure = std::current_exception();
    }
  });
  if (!is_archive) return found;
  if (found.member.empty()) refuse_archive(input, "no Matrix Market file (.mtx)", all);
  Members candidates;
  for (const std::string& member : all) {
    if (!is_matrix_market_member(member)) continue;
    if (member == found.member || !accompanies(member, found.member)) {
      candidates.push_back(member);
    } else if (is_rhs_member(member) && found.rhs_member.empty()) {
      found.rhs_member = member;
    }
  }
  if (candidates.size() > 1)
    refuse_archive(input, "several matrices, so unpack the one to solve", candidates);
  if (failure) std::rethrow_exception(failure);
  return found;
}

RhsFile read_rhs_file(const std::string& path, Index column) {
  detail::FileSource input(path);
  RhsFile found;
  Members all;
  Members candidates;
  for_each_file_in(input, [&](const std::string& member, detail::Source& file) {
    all.push_back(member);
    if (!member.empty() && !is_rhs_member(member)) return;
    candidates.push_back(member);
    if (candidates.size() == 1) found = {detail::read_column(file, column), member};
  });
  if (candidates.empty()) refuse_archive(input, "no right-hand side (NAME_b.mtx)", all);
  if (candidates.size() > 1)
    refuse_archive(input, "several right-hand sides, so unpack the one to use", candidates);
  return found;
}

}  // namespace laptime::cli
