#include "blas/decoder.hpp"

namespace laptime::attach::blas {
namespace {

using Letters = std::array<unsigned char, 256>;

constexpr Letters unknown_letters() {
  Letters letters{};
  for (unsigned char& letter : letters) letter = '?';
  return letters;
}

constexpr Letters letters_of_characters = [] {
  Letters letters = unknown_letters();
  for (unsigned char capital = 'A'; capital <= 'Z'; ++capital)
    letters[capital] = letters[capital - 'A' + 'a'] = capital;
  return letters;
}();

/// The values of CBLAS_TRANSPOSE, CBLAS_UPLO, CBLAS_DIAG and CBLAS_SIDE.
constexpr Letters letters_of_enumerations = [] {
  Letters letters = unknown_letters();
  letters[111] = letters[131] = 'N';
  letters[112] = 'T';
  letters[113] = 'C';
  letters[121] = letters[132] = 'U';
  letters[122] = letters[141] = 'L';
  letters[114] = letters[142] = 'R';  // 114 is OpenBLAS's conjugate without transposing.
  return letters;
}();

double Problem::*size_named(char role) noexcept {
  switch (role) {
    case 'm':
      return &Problem::m;
    case 'n':
      return &Problem::n;
    case 'k':
      return &Problem::k;
    case 'r':
      return &Problem::right_hand_sides;
    case 'l':
      return &Problem::below;
    case 'u':
      return &Problem::above;
    default:
      return nullptr;
  }
}

}  // namespace

Decoder::Decoder(const Routine& routine, Variant variant) noexcept
    : routine_(routine),
      variant_(variant),
      letters_(variant.is_c && routine.kind != Kind::lapack ? &letters_of_enumerations
                                                            : &letters_of_characters) {
  const bool has_layout =
      variant.is_c && (routine.kind == Kind::matrix || routine.kind == Kind::lapack);
  std::uint8_t position = has_layout ? 1 : 0;
  for (const char role : routine.arguments) {
    // C passes these in floating-point registers, so they are no words.
    if (variant.is_c && (role == 'b' || (role == 'a' && !variant.is_complex()))) continue;
    if (const auto size = size_named(role)) {
      size_roles_[sizes_.count] = size;
      sizes_.add(position);
    }
    if (role == 'O' || role == 'S') options_.add(position);
    if (role == 'w' && !variant.is_c) workspaces_.add(position);
    if (role == 'i') info_ = position;
    ++position;
  }
}

Work Decoder::work_of(const Shape& shape) const noexcept {
  Problem problem;
  for (std::size_t index = 0; index < sizes_.count; ++index) {
    const auto role = size_roles_[index];
    // The libraries return at once from an empty problem, but a band may be of no width.
    const bool is_width =
        role == &Problem::below || role == &Problem::above ||
        (role == &Problem::k && (routine_.count == sbmv || routine_.count == tbmv));
    if (shape.sizes[index] < (is_width ? 0 : 1)) return {};
    problem.*role = static_cast<double>(shape.sizes[index]);
  }
  for (std::size_t index = 0; index < options_.count; ++index) {
    if (shape.letter(index) == '?') return {};
  }
  problem.is_left = shape.letter(0) == 'L';
  const Count count = routine_.count(problem);
  const double element_bytes = (variant_.is_double() ? 8 : 4) * (variant_.is_complex() ? 2 : 1);
  return {count.elements * element_bytes, flops_of(count, variant_.is_complex())};
}

}  // namespace laptime::attach::blas
