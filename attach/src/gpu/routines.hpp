#pragma once

#include <array>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "blas/counts.hpp"

namespace laptime::attach::gpu {

/// Each has handles of its own, and its own way to tell a call's stream.
enum class Api : std::uint8_t { cublas, cublas_lt, cusolver, cusparse, hipsparse };

/// What a routine's arguments are read as.
enum class Form : std::uint8_t {
  dense,
  gemm,  ///< Dense, and its operands may differ in type or be shared by a batch.
  gemv,  ///< The same.
  grouped_gemm,
  matmul,
  sparse_product,
  sparse_solve,
  sparse_analysis
};

/// The width of a routine's sizes. With `both`, the wide form's name ends in _64.
enum class Integers : std::uint8_t { both, narrow, wide };

/// `arguments` has a letter for each argument. The tests hold them against the vendors' headers.
///
///   h      the handle            s  the stream            .  anything else
///   m n k  sizes                 r  right-hand sides      l u  a band's lower and upper width
///   b      the batch count       g  the sizes of groups   x y z  the operands' batch strides
///   A B C  the operands' types   F  an output of floats
///   T      transposition         U  which triangle        D  diagonal        S  side
///   J      whether to compute vectors                     j  the same as a character
///   e      stored entries        q  their block size      P  a product's descriptor
///   M      a sparse matrix       v  a vector              w  a dense matrix  L  a matrix layout
///
/// No argument that is read comes after a floating-point value, which takes up no word.
struct Routine {
  /// With ? for the precision, or # for it in lower case. Reports leave out an ending of _v2.
  std::string_view name;
  std::string_view precisions;  ///< Of "SDCZ", H for half and T for bfloat16; or a single space.
  std::string_view arguments;
  blas::Counter count = blas::time_only;
  Form form = Form::dense;
  Integers integers = Integers::both;

  constexpr bool begins_with(std::string_view text) const noexcept {
    return name.substr(0, text.size()) == text;
  }

  constexpr Api api() const noexcept {
    if (begins_with("cublas")) return form == Form::matmul ? Api::cublas_lt : Api::cublas;
    if (begins_with("cusolver")) return Api::cusolver;
    return begins_with("cusparse") ? Api::cusparse : Api::hipsparse;
  }
};

constexpr blas::Count square_getrf(const blas::Problem& p) { return blas::lu(p.n, p.n); }
constexpr blas::Count dgmm(const blas::Problem& p) {
  return {p.m * p.n, 0, 2 * p.m * p.n + blas::order_of(p)};
}

constexpr Routine narrow(std::string_view name, std::string_view precisions,
                         std::string_view arguments, blas::Counter count = blas::time_only) {
  return {name, precisions, arguments, count, Form::dense, Integers::narrow};
}
constexpr Routine wide(std::string_view name, std::string_view arguments,
                       blas::Counter count = blas::time_only) {
  return {name, " ", arguments, count, Form::dense, Integers::wide};
}
constexpr Routine sparse(std::string_view name, std::string_view precisions,
                         std::string_view arguments, Form form) {
  return {name, precisions, arguments, blas::time_only, form, Integers::narrow};
}

inline constexpr Routine routines[]{
    {"cublas?axpy_v2", "SDCZ", "hn.....", blas::axpy},
    {"cublas?scal_v2", "SDCZ", "hn...", blas::scal},
    {"cublas?sscal_v2", "C", "hn...", blas::real_scal},
    {"cublas?dscal_v2", "Z", "hn...", blas::real_scal},
    {"cublas?copy_v2", "SDCZ", "hn....", blas::copy},
    {"cublas?swap_v2", "SDCZ", "hn....", blas::swap},
    {"cublas?dot_v2", "SD", "hn.....", blas::dot},
    {"cublas?dotu_v2", "CZ", "hn.....", blas::dot},
    {"cublas?dotc_v2", "CZ", "hn.....", blas::dot},
    {"cublas?nrm2_v2", "SD", "hn...", blas::nrm2},
    {"cublasS#nrm2_v2", "C", "hn...", blas::nrm2},
    {"cublasD#nrm2_v2", "Z", "hn...", blas::nrm2},
    {"cublas?asum_v2", "SD", "hn...", blas::asum},
    {"cublasS#asum_v2", "C", "hn...", blas::asum},
    {"cublasD#asum_v2", "Z", "hn...", blas::asum},
    {"cublasI#amax_v2", "SDCZ", "hn...", blas::iamax},
    {"cublasI#amin_v2", "SDCZ", "hn...", blas::iamax},
    {"cublas?rot_v2", "SD", "hn......", blas::rot},
    {"cublas?srot_v2", "C", "hn......", blas::rot},
    {"cublas?drot_v2", "Z", "hn......", blas::rot},
    {"cublas?rotm_v2", "SD", "hn.....", blas::swap},  // Its flops depend on a flag in the data.
    {"cublasAxpyEx", " ", "hn...A.....", blas::axpy},
    {"cublasScalEx", " ", "hn...A..", blas::scal},
    {"cublasCopyEx", " ", "hn.A....", blas::copy},
    {"cublasSwapEx", " ", "hn.A....", blas::swap},
    {"cublasRotEx", " ", "hn.A........", blas::rot},
    {"cublasRotmEx", " ", "hn.A.......", blas::swap},
    {"cublasDotEx", " ", "hn.A.......", blas::dot},
    {"cublasDotcEx", " ", "hn.A.......", blas::dot},
    {"cublasNrm2Ex", " ", "hn.A....", blas::nrm2},
    {"cublasAsumEx", " ", "hn.A....", blas::asum},
    {"cublasIamaxEx", " ", "hn.A..", blas::iamax},
    {"cublasIaminEx", " ", "hn.A..", blas::iamax},

    {"cublas?gemv_v2", "SDCZ", "hTmn........", blas::gemv},
    {"cublas?gemvBatched", "SDCZ", "hTmn........b", blas::gemv},
    {"cublas?S?gemvBatched", "HT", "hTmn........b", blas::gemv},
    {"cublas?SSgemvBatched", "HT", "hTmn......F.b", blas::gemv, Form::gemv},
    {"cublas?gemvStridedBatched", "SDCZ", "hTmn...x..y...zb", blas::gemv, Form::gemv},
    {"cublas?S?gemvStridedBatched", "HT", "hTmn...x..y...zb", blas::gemv, Form::gemv},
    {"cublas?SSgemvStridedBatched", "HT", "hTmn...x..y.F.zb", blas::gemv, Form::gemv},
    {"cublas?gbmv_v2", "SDCZ", "hTmnlu........", blas::gbmv},
    {"cublas?symv_v2", "SDCZ", "hUn........", blas::symv},
    {"cublas?hemv_v2", "CZ", "hUn........", blas::symv},
    {"cublas?spmv_v2", "SD", "hUn.......", blas::symv},
    {"cublas?hpmv_v2", "CZ", "hUn.......", blas::symv},
    {"cublas?sbmv_v2", "SD", "hUnk........", blas::sbmv},
    {"cublas?hbmv_v2", "CZ", "hUnk........", blas::sbmv},
    {"cublas?trmv_v2", "SDCZ", "hUTDn....", blas::trmv},
    {"cublas?trsv_v2", "SDCZ", "hUTDn....", blas::trmv},
    {"cublas?tpmv_v2", "SDCZ", "hUTDn...", blas::trmv},
    {"cublas?tpsv_v2", "SDCZ", "hUTDn...", blas::trmv},
    {"cublas?tbmv_v2", "SDCZ", "hUTDnk....", blas::tbmv},
    {"cublas?tbsv_v2", "SDCZ", "hUTDnk....", blas::tbmv},
    {"cublas?ger_v2", "SD", "hmn.......", blas::ger},
    {"cublas?geru_v2", "CZ", "hmn.......", blas::ger},
    {"cublas?gerc_v2", "CZ", "hmn.......", blas::ger},
    {"cublas?syr_v2", "SDCZ", "hUn.....", blas::syr},
    {"cublas?her_v2", "CZ", "hUn.....", blas::syr},
    {"cublas?spr_v2", "SD", "hUn....", blas::syr},
    {"cublas?hpr_v2", "CZ", "hUn....", blas::syr},
    {"cublas?syr2_v2", "SDCZ", "hUn.......", blas::syr2},
    {"cublas?her2_v2", "CZ", "hUn.......", blas::syr2},
    {"cublas?spr2_v2", "SD", "hUn......", blas::syr2},
    {"cublas?hpr2_v2", "CZ", "hUn......", blas::syr2},

    {"cublas?gemm_v2", "SDCZ", "hTTmnk........", blas::gemm},
    {"cublas?gemm", "H", "hTTmnk........", blas::gemm},
    {"cublas?gemm3m", "CZ", "hTTmnk........", blas::gemm},
    {"cublas?gemmBatched", "SDCZH", "hTTmnk........b", blas::gemm},
    {"cublas?gemm3mBatched", "C", "hTTmnk........b", blas::gemm},
    {"cublas?gemmStridedBatched", "SDCZH", "hTTmnk...x..y...zb", blas::gemm, Form::gemm},
    {"cublas?gemm3mStridedBatched", "C", "hTTmnk...x..y...zb", blas::gemm, Form::gemm},
    {"cublas?gemmEx", "SC", "hTTmnk..A..B...C.", blas::gemm, Form::gemm},
    {"cublas?gemm3mEx", "C", "hTTmnk..A..B...C.", blas::gemm, Form::gemm},
    {"cublasGemmEx", " ", "hTTmnk..A..B...C...", blas::gemm, Form::gemm},
    {"cublasGemmBatchedEx", " ", "hTTmnk..A..B...C.b..", blas::gemm, Form::gemm},
    {"cublasGemmStridedBatchedEx", " ", "hTTmnk..A.x.B.y..C.zb..", blas::gemm, Form::gemm},
    {"cublas?gemmGroupedBatched", "SD", "h..mnk........bg", blas::gemm, Form::grouped_gemm},
    {"cublasGemmGroupedBatchedEx", " ", "h..mnk..A..B...C.bg.", blas::gemm, Form::grouped_gemm},
    {"cublasLtMatmul", " ", "hP..L.L..L.L...s", blas::gemm, Form::matmul, Integers::narrow},
    {"cublas?symm_v2", "SDCZ", "hSUmn........", blas::symm},
    {"cublas?hemm_v2", "CZ", "hSUmn........", blas::symm},
    {"cublas?syrk_v2", "SDCZ", "hUTnk......", blas::syrk},
    {"cublas?herk_v2", "CZ", "hUTnk......", blas::syrk},
    {"cublas?syrkEx", "C", "hUTnk..A...C.", blas::syrk},
    {"cublas?syrk3mEx", "C", "hUTnk..A...C.", blas::syrk},
    {"cublas?herkEx", "C", "hUTnk..A...C.", blas::syrk},
    {"cublas?herk3mEx", "C", "hUTnk..A...C.", blas::syrk},
    {"cublas?syr2k_v2", "SDCZ", "hUTnk........", blas::syr2k},
    {"cublas?her2k_v2", "CZ", "hUTnk........", blas::syr2k},
    {"cublas?syrkx", "SDCZ", "hUTnk........", blas::gemmt},
    {"cublas?herkx", "CZ", "hUTnk........", blas::gemmt},
    {"cublas?trmm_v2", "SDCZ", "hSUTDmn.......", blas::trmm},
    {"cublas?trsm_v2", "SDCZ", "hSUTDmn.....", blas::trmm},
    {"cublas?trsmBatched", "SDCZ", "hSUTDmn.....b", blas::trmm},
    {"cublas?dgmm", "SDCZ", "hSmn......", dgmm},
    // With a factor of 0, which may lie on the device, this is a mere copy or transposition.
    {"cublas?geam", "SDCZ", "hTTmn........"},
    narrow("cublas?getrfBatched", "SDCZ", "hn....b", square_getrf),
    narrow("cublas?getrsBatched", "SDCZ", "hTnr......b", blas::getrs),
    narrow("cublas?getriBatched", "SDCZ", "hn......b", blas::getri),
    narrow("cublas?geqrfBatched", "SDCZ", "hmn....b", blas::geqrf),
    narrow("cublas?gelsBatched", "SDCZ", "hTmnr......b", blas::gels),
    narrow("cublas?matinvBatched", "SDCZ", "hn.....b"),

    narrow("cusolverDn?getrf", "SDCZ", "hmn.....", blas::getrf),
    narrow("cusolverDn?getrs", "SDCZ", "hTnr......", blas::getrs),
    narrow("cusolverDn?potrf", "SDCZ", "hUn.....", blas::potrf),
    narrow("cusolverDn?potrs", "SDCZ", "hUnr.....", blas::potrs),
    narrow("cusolverDn?potri", "SDCZ", "hUn.....", blas::potri),
    narrow("cusolverDn?potrfBatched", "SDCZ", "hUn...b", blas::potrf),
    narrow("cusolverDn?potrsBatched", "SDCZ", "hUnr.....b", blas::potrs),
    narrow("cusolverDn?geqrf", "SDCZ", "hmn......", blas::geqrf),
    narrow("cusolverDn?orgqr", "SD", "hmnk......", blas::orgqr),
    narrow("cusolverDn?ungqr", "CZ", "hmnk......", blas::orgqr),
    narrow("cusolverDn?ormqr", "SD", "hSTmnk........", blas::ormqr),
    narrow("cusolverDn?unmqr", "CZ", "hSTmnk........", blas::ormqr),
    narrow("cusolverDn?sytrf", "SDCZ", "hUn......"),
    narrow("cusolverDn?syevd", "SD", "hJUn......"),
    narrow("cusolverDn?heevd", "CZ", "hJUn......"),
    narrow("cusolverDn?syevdx", "SD", "hJ.Un..........."),
    narrow("cusolverDn?heevdx", "CZ", "hJ.Un..........."),
    narrow("cusolverDn?syevj", "SD", "hJUn......."),
    narrow("cusolverDn?heevj", "CZ", "hJUn......."),
    narrow("cusolverDn?syevjBatched", "SD", "hJUn.......b"),
    narrow("cusolverDn?heevjBatched", "CZ", "hJUn.......b"),
    narrow("cusolverDn?sygvd", "SD", "h.JUn........"),
    narrow("cusolverDn?hegvd", "CZ", "h.JUn........"),
    narrow("cusolverDn?gesvd", "SDCZ", "hjjmn..........."),
    narrow("cusolverDn?gesvdj", "SDCZ", "hJ.mn..........."),
    narrow("cusolverDn?gesvdjBatched", "SDCZ", "hJmn...........b"),
    narrow("cusolverDn?gesvdaStridedBatched", "SDCZ", "hJ.mn...............b"),
    wide("cusolverDnXgetrf", "h.mnA.........", blas::getrf),
    wide("cusolverDnXgetrs", "h.TnrA.......", blas::getrs),
    wide("cusolverDnXpotrf", "h.UnA........", blas::potrf),
    wide("cusolverDnXpotrs", "h.UnrA......", blas::potrs),
    wide("cusolverDnXgeqrf", "h.mnA..........", blas::geqrf),
    wide("cusolverDnXtrtri", "hUDnA.......", blas::trtri),
    wide("cusolverDnXsytrs", "hUnrA..........."),
    wide("cusolverDnXsyevd", "h.JUnA.........."),
    wide("cusolverDnXsyevdx", "h.J.UnA..............."),
    wide("cusolverDnXsyevBatched", "h.JUnA..........b"),
    wide("cusolverDnXgeev", "h.JJnA................"),
    wide("cusolverDnXgesvd", "h.jjmnA................"),
    wide("cusolverDnXgesvdp", "h.J.mnA................."),

    sparse("cusparseSpMV", " ", "hT.Mv.v...", Form::sparse_product),
    sparse("cusparseSpMV_preprocess", " ", "hT.Mv.v...", Form::sparse_analysis),
    sparse("cusparseSpMM", " ", "hTT.Mw.w...", Form::sparse_product),
    sparse("cusparseSpMM_preprocess", " ", "hTT.Mw.w...", Form::sparse_analysis),
    sparse("cusparseSpSV_solve", " ", "hT.Mvv...", Form::sparse_solve),
    sparse("cusparseSpSV_analysis", " ", "hT.Mvv....", Form::sparse_analysis),
    sparse("cusparseSpSM_solve", " ", "hTT.Mww...", Form::sparse_solve),
    sparse("cusparseSpSM_analysis", " ", "hTT.Mww....", Form::sparse_analysis),
    sparse("cusparse?bsrmv", "SDCZ", "h.Tmne.....q...", Form::sparse_product),
    sparse("cusparse?bsrmm", "SDCZ", "h.TTmrne.....q.....", Form::sparse_product),
    sparse("cusparse?bsrsv2_solve", "SDCZ", "h.Tme.....q.....", Form::sparse_solve),
    sparse("cusparse?bsrsm2_solve", "SDCZ", "h.TTmre.....q.......", Form::sparse_solve),

    sparse("hipsparseSpMV", " ", "hT.Mv.v...", Form::sparse_product),
    sparse("hipsparseSpMV_preprocess", " ", "hT.Mv.v...", Form::sparse_analysis),
    sparse("hipsparseSpMM", " ", "hTT.Mw.w...", Form::sparse_product),
    sparse("hipsparseSpMM_preprocess", " ", "hTT.Mw.w...", Form::sparse_analysis),
    sparse("hipsparseSpSV_solve", " ", "hT.Mvv....", Form::sparse_solve),
    sparse("hipsparseSpSV_analysis", " ", "hT.Mvv....", Form::sparse_analysis),
    sparse("hipsparseSpSM_solve", " ", "hTT.Mww....", Form::sparse_solve),
    sparse("hipsparseSpSM_analysis", " ", "hTT.Mww....", Form::sparse_analysis),
    sparse("hipsparse?csrmv", "SDCZ", "hTmne........", Form::sparse_product),
    sparse("hipsparse?csrmm", "SDCZ", "hTmrne..........", Form::sparse_product),
    sparse("hipsparse?csrmm2", "SDCZ", "hTTmrne..........", Form::sparse_product),
    sparse("hipsparse?csrsv2_solve", "SDCZ", "hTme..........", Form::sparse_solve),
    sparse("hipsparse?csrsm2_solve", "SDCZ", "h.TTmre..........", Form::sparse_solve),
    sparse("hipsparse?bsrmv", "SDCZ", "h.Tmne.....q...", Form::sparse_product),
    sparse("hipsparse?bsrmm", "SDCZ", "h.TTmrne.....q.....", Form::sparse_product),
    sparse("hipsparse?bsrsv2_solve", "SDCZ", "h.Tme.....q.....", Form::sparse_solve),
    sparse("hipsparse?bsrsm2_solve", "SDCZ", "h.TTmre.....q.......", Form::sparse_solve),
};

inline constexpr std::size_t routine_count = std::size(routines);

/// One exported function of a routine.
struct Variant {
  char precision;
  bool is_wide;

  constexpr std::uint16_t packed() const noexcept {
    return static_cast<std::uint16_t>(2 * precision + (is_wide ? 1 : 0));
  }
  static constexpr Variant unpacked(std::uint16_t bits) noexcept {
    return {static_cast<char>(bits / 2), bits % 2 != 0};
  }
};

/// A routine's name in one precision, made without a heap.
class RoutineName {
 public:
  constexpr RoutineName(const Routine& routine, char precision) noexcept {
    for (char letter : routine.name) {
      if (letter == '#') letter = static_cast<char>(precision - 'A' + 'a');
      text_[size_++] = letter == '?' ? precision : letter;
    }
  }

  constexpr std::string_view text() const noexcept { return {text_.data(), size_}; }

 private:
  std::array<char, 40> text_{};
  std::size_t size_ = 0;
};

/// Calls `visit(name, ending, variant)` for each function of `routine`.
template <class Visit>
void for_each_function(const Routine& routine, Visit visit) {
  for (const char precision : routine.precisions) {
    const RoutineName name(routine, precision);
    visit(name.text(), "", Variant{precision, routine.integers == Integers::wide});
    if (routine.integers == Integers::both) visit(name.text(), "_64", Variant{precision, true});
  }
}

}  // namespace laptime::attach::gpu
