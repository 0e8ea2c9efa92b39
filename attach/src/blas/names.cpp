#include "blas/routines.hpp"
#include "interposer/wanted.hpp"

namespace laptime::attach {
namespace {

using blas::Kind;

/// A routine's name in one precision.
class Spelling {
 public:
  Spelling(std::string_view pattern, char precision, bool in_capitals) noexcept
      : size_(pattern.size()) {
    for (std::size_t at = 0; at < size_; ++at) {
      const char letter = pattern[at] == '?' ? precision : pattern[at];
      text_[at] = in_capitals && letter >= 'a' ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
  }

  operator std::string_view() const noexcept { return {text_.data(), size_}; }

 private:
  std::array<char, 16> text_{};
  std::size_t size_;
};

/// Each option of a Fortran call is followed, at the end, by its hidden length.
Signature signature_of(const blas::Routine& routine) noexcept {
  if (routine.kind == Kind::real_result || routine.kind == Kind::complex_result)
    return Signature::real;
  std::size_t words = routine.arguments.size();
  for (const char role : routine.arguments) words += role == 'O' || role == 'S' ? 1 : 0;
  if (routine.kind == Kind::vector && words <= traits_of(Signature::registers).words)
    return Signature::registers;
  // LAPACKE's layout takes the place of info, and CBLAS's that of a length or a scalar.
  return words < traits_of(Signature::narrow).words ? Signature::narrow : Signature::wide;
}

void add_spellings(WantedNames& names, std::uint16_t index, std::uint8_t precision) noexcept {
  const blas::Routine& routine = blas::routines[index];
  const Spelling name(routine.name, blas::all_precisions[precision], false);
  const Spelling capitals(routine.name, blas::all_precisions[precision], true);
  for (const bool is_64_bit : {false, true}) {
    const auto wanted = [&](bool is_c) {
      return Wanted{{Family::blas, index, blas::Variant{precision, is_c, is_64_bit}.packed()},
                    signature_of(routine)};
    };
    const auto add_c_name = [&](std::string_view ending, const Wanted& as) {
      const std::string_view interface = routine.kind == Kind::lapack ? "LAPACKE_" : "cblas_";
      // OpenBLAS ends 64-bit names in 64_, and the reference libraries and MKL in _64.
      names.add({interface, name, ending, is_64_bit ? "64_" : ""}, as);
      names.add({"scipy_", interface, name, ending, is_64_bit ? "64_" : ""}, as);
      if (is_64_bit) names.add({interface, name, ending, "_64"}, as);
    };
    add_c_name("", wanted(true));
    if (routine.kind == Kind::complex_result) add_c_name("_sub", {wanted(true).routine});

    Wanted fortran = wanted(false);
    names.add({name, is_64_bit ? "_64_" : "_"}, fortran);
    names.add({"scipy_", name, is_64_bit ? "_64_" : "_"}, fortran);
    // Elsewhere a plain "ddot" may be any C function, whose arguments are not pointers.
    fortran.library = "libmkl";
    names.add({name, is_64_bit ? "_64" : ""}, fortran);
    names.add({capitals, is_64_bit ? "_64" : ""}, fortran);
  }
}

}  // namespace

void list_blas_names(WantedNames& names) noexcept {
  for (std::uint16_t index = 0; index < blas::routine_count; ++index) {
    for (const char precision : blas::routines[index].precisions) {
      add_spellings(names, index, static_cast<std::uint8_t>(blas::all_precisions.find(precision)));
    }
  }
  // Programs often have an xerbla of their own, which may throw or jump.
  const Wanted handler{{Family::blas, blas::error_handler, 0}, Signature::narrow, nullptr, true};
  for (const char* name : {"xerbla_", "xerbla_64_", "scipy_xerbla_", "scipy_xerbla_64_"})
    names.add({name}, handler);
}

}  // namespace laptime::attach
