#include "matrix_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "archive.hpp"
#include "model/text.hpp"

namespace laptime::cli {
namespace {

using Members = std::vector<std::string>;

/// The names of the matrices in an archive are kept, so their number is limited.
constexpr std::size_t most_matrices = 10'000;

bool ends_in(const std::filesystem::path& member, std::initializer_list<std::string_view> endings) {
  const std::string ending = detail::lower_case(member.extension().native());
  return std::find(endings.begin(), endings.end(), ending) != endings.end();
}

bool is_compressed(const std::string& member) {
  return ends_in(member, {".gz", ".bz2", ".xz", ".zst"});
}

std::filesystem::path uncompressed_name(const std::string& member) {
  const std::filesystem::path path(member);
  return is_compressed(member) ? path.stem() : path.filename();
}

std::string stem_of(const std::string& member) { return uncompressed_name(member).stem(); }

/// Describes a member that is named like a matrix but cannot be read; null for any other.
const char* unread_form(const std::string& member) {
  const std::filesystem::path name = uncompressed_name(member);
  if (detail::starts_with(name.native(), ".")) return nullptr;
  if (ends_in(name, {".rb", ".hb", ".rua", ".rsa"}))
    return "a Harwell-Boeing or Rutherford-Boeing file, so download the Matrix Market version";
  if (is_compressed(member) && ends_in(name, {".mtx"}))
    return "a file that is compressed again, so unpack the archive";
  return nullptr;
}

/// NAME/NAME.mtx, as the SuiteSparse collection has it.
bool is_named_for_its_folder(const std::string& member) {
  return stem_of(member) == std::filesystem::path(member).parent_path().filename().native();
}

/// Leaves out the "._" twins that macOS adds.
bool is_matrix_market_member(const std::filesystem::path& member) {
  return ends_in(member, {".mtx"}) && member.filename().native().front() != '.';
}

/// In the SuiteSparse collection, NAME_B.mtx with a capital is a second matrix.
bool is_rhs_member(const std::string& member) {
  if (!is_matrix_market_member(member) || is_named_for_its_folder(member)) return false;
  const std::string stem = stem_of(member);
  const std::string last_word = stem.substr(stem.rfind('_') + 1);
  return last_word == "b" || last_word == "rhs";
}

/// The lower, the likelier that a member is the matrix.
std::tuple<bool, bool, std::size_t> matrix_rank(const std::string& member) {
  return {!is_named_for_its_folder(member), is_rhs_member(member), stem_of(member).size()};
}

/// Whether `other` is plainly something that goes with `matrix`, and no second candidate.
bool accompanies(const std::string& other, const std::string& matrix) {
  if (is_named_for_its_folder(other)) return false;
  return is_named_for_its_folder(matrix) || is_rhs_member(other) ||
         detail::starts_with(stem_of(other), stem_of(matrix) + '_');
}

/// The first few of any number of members, for a message.
class Listing {
 public:
  void add(const std::string& member) {
    constexpr std::size_t longest = 100;
    if (++size_ > most) return;
    text_.append(size_ == 1 ? "" : ", ")
        .append(member.size() > longest ? "..." + member.substr(member.size() - longest) : member);
  }

  std::size_t size() const { return size_; }

  std::string text() const {
    if (size_ > most) return fmt::format("{} and {} more", text_, size_ - most);
    return size_ == 0 ? "no files" : text_;
  }

 private:
  static constexpr std::size_t most = 5;

  std::string text_;
  std::size_t size_ = 0;
};

[[noreturn]] void refuse_archive(const detail::Source& input, const std::string& fault,
                                 const Listing& members) {
  throw InputError(
      fmt::format("{} is an archive with {}; it holds {}", input.name(), fault, members.text()));
}

/// Refuses an archive whose real matrix cannot be read, or one of its companions would be solved.
void refuse_unread_matrix(const detail::Source& input, const Members& matrices,
                          const std::string& chosen, const Listing& all) {
  for (const std::string& member : matrices) {
    const char* const form = unread_form(member);
    if (form != nullptr && (chosen.empty() || accompanies(chosen, member)))
      refuse_archive(input, fmt::format("its matrix in {}", form), all);
  }
}

}  // namespace

MatrixFile read_matrix_file(const std::string& path) {
  detail::FileSource input(path);
  MatrixFile found;
  bool is_archive = true;
  Listing all;
  Members matrices;
  // The archive is read once, so the likeliest member so far is read before the others are known.
  std::exception_ptr failure;
  for_each_file_in(input, [&](const std::string& member, detail::Source& file) {
    if (member.empty()) {
      is_archive = false;
      found.matrix = detail::read_matrix(file);
      return;
    }
    all.add(member);
    if (is_matrix_market_member(member) || unread_form(member) != nullptr)
      matrices.push_back(member);
    if (matrices.size() > most_matrices)
      refuse_archive(input, "too many matrices, so unpack the one to solve", all);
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
  refuse_unread_matrix(input, matrices, found.member, all);
  if (found.member.empty()) refuse_archive(input, "no Matrix Market file (.mtx)", all);
  Listing candidates;
  for (const std::string& member : matrices) {
    if (!is_matrix_market_member(member)) continue;
    if (member == found.member || !accompanies(member, found.member)) {
      candidates.add(member);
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
  Listing all;
  Listing candidates;
  for_each_file_in(input, [&](const std::string& member, detail::Source& file) {
    all.add(member);
    if (!member.empty() && !is_rhs_member(member)) return;
    candidates.add(member);
    if (candidates.size() == 1) found = {detail::read_column(file, column), member};
  });
  if (candidates.size() == 0) refuse_archive(input, "no right-hand side (NAME_b.mtx)", all);
  if (candidates.size() > 1)
    refuse_archive(input, "several right-hand sides, so unpack the one to use", candidates);
  return found;
}

}  // namespace laptime::cli
