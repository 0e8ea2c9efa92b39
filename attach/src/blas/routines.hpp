#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>

#include "blas/counts.hpp"

namespace laptime::attach::blas {

enum class Kind : std::uint8_t {
  vector,          ///< CBLAS has the same arguments as Fortran.
  real_result,     ///< The same, and it gives a real number.
  complex_result,  ///< The same, and CBLAS has a form ending in _sub that stores the result.
  matrix,          ///< CBLAS takes the layout first.
  lapack           ///< LAPACKE takes the layout first, and returns `info`.
};

/// `arguments` has a letter for each argument of the Fortran interface:
///
///   m n k  sizes             r  right-hand sides          l u  a band's lower and upper width
///   S      the side          O  another option, such as whether to transpose
///   a      a scalar of the routine's type                 b    a real scalar
///   w      a workspace's size, which is -1 in a query     i    info      .  anything else
struct Routine {
  std::string_view name;        ///< With ? for the precision.
  std::string_view precisions;  ///< Of "sdcz".
  std::string_view arguments;
  Counter count;
  Kind kind;
};

inline constexpr std::string_view all_precisions = "sdcz";

inline constexpr Routine routines[]{
    {"?axpy", "sdcz", "na....", axpy, Kind::vector},
    {"?axpby", "sdcz", "na..a..", axpby, Kind::vector},
    {"?scal", "sdcz", "na..", scal, Kind::vector},
    {"?sscal", "c", "nb..", real_scal, Kind::vector},
    {"?dscal", "z", "nb..", real_scal, Kind::vector},
    {"?copy", "sdcz", "n....", copy, Kind::vector},
    {"?swap", "sdcz", "n....", swap, Kind::vector},
    {"?dot", "sd", "n....", dot, Kind::real_result},
    {"d?dot", "s", "n....", dot, Kind::real_result},
    {"sd?dot", "s", "nb....", dot, Kind::real_result},
    {"?dotu", "cz", "n....", dot, Kind::complex_result},
    {"?dotc", "cz", "n....", dot, Kind::complex_result},
    {"?nrm2", "sd", "n..", nrm2, Kind::real_result},
    {"s?nrm2", "c", "n..", nrm2, Kind::real_result},
    {"d?nrm2", "z", "n..", nrm2, Kind::real_result},
    {"?asum", "sd", "n..", asum, Kind::real_result},
    {"s?asum", "c", "n..", asum, Kind::real_result},
    {"d?asum", "z", "n..", asum, Kind::real_result},
    {"i?amax", "sdcz", "n..", iamax, Kind::vector},
    {"?rot", "sd", "n....bb", rot, Kind::vector},
    {"?srot", "c", "n....bb", rot, Kind::vector},
    {"?drot", "z", "n....bb", rot, Kind::vector},
    {"?rotm", "sd", "n.....", swap, Kind::vector},  // Its flops depend on a flag among the data.
    {"?rotg", "sdcz", "....", time_only, Kind::vector},
    {"?rotmg", "sd", "...b.", time_only, Kind::vector},

    {"?gemv", "sdcz", "Omna....a..", gemv, Kind::matrix},
    {"?gbmv", "sdcz", "Omnlua....a..", gbmv, Kind::matrix},
    {"?symv", "sd", "Ona....a..", symv, Kind::matrix},
    {"?hemv", "cz", "Ona....a..", symv, Kind::matrix},
    {"?spmv", "sd", "Ona...a..", symv, Kind::matrix},
    {"?hpmv", "cz", "Ona...a..", symv, Kind::matrix},
    {"?sbmv", "sd", "Onka....a..", sbmv, Kind::matrix},
    {"?hbmv", "cz", "Onka....a..", sbmv, Kind::matrix},
    {"?trmv", "sdcz", "OOOn....", trmv, Kind::matrix},
    {"?trsv", "sdcz", "OOOn....", trmv, Kind::matrix},
    {"?tpmv", "sdcz", "OOOn...", trmv, Kind::matrix},
    {"?tpsv", "sdcz", "OOOn...", trmv, Kind::matrix},
    {"?tbmv", "sdcz", "OOOnk....", tbmv, Kind::matrix},
    {"?tbsv", "sdcz", "OOOnk....", tbmv, Kind::matrix},
    {"?ger", "sd", "mna......", ger, Kind::matrix},
    {"?geru", "cz", "mna......", ger, Kind::matrix},
    {"?gerc", "cz", "mna......", ger, Kind::matrix},
    {"?syr", "sd", "Onb....", syr, Kind::matrix},
    {"?her", "cz", "Onb....", syr, Kind::matrix},
    {"?spr", "sd", "Onb...", syr, Kind::matrix},
    {"?hpr", "cz", "Onb...", syr, Kind::matrix},
    {"?syr2", "sd", "Ona......", syr2, Kind::matrix},
    {"?her2", "cz", "Ona......", syr2, Kind::matrix},
    {"?spr2", "sd", "Ona.....", syr2, Kind::matrix},
    {"?hpr2", "cz", "Ona.....", syr2, Kind::matrix},

    {"?gemm", "sdcz", "OOmnka....a..", gemm, Kind::matrix},
    {"?gemm3m", "cz", "OOmnka....a..", gemm, Kind::matrix},
    {"?gemmt", "sdcz", "OOOnka....a..", gemmt, Kind::matrix},
    {"?gemmtr", "sdcz", "OOOnka....a..", gemmt, Kind::matrix},
    {"?symm", "sdcz", "SOmna....a..", symm, Kind::matrix},
    {"?hemm", "cz", "SOmna....a..", symm, Kind::matrix},
    {"?syrk", "sdcz", "OOnka..a..", syrk, Kind::matrix},
    {"?herk", "cz", "OOnkb..b..", syrk, Kind::matrix},
    {"?syr2k", "sdcz", "OOnka....a..", syr2k, Kind::matrix},
    {"?her2k", "cz", "OOnka....b..", syr2k, Kind::matrix},
    {"?trmm", "sdcz", "SOOOmna....", trmm, Kind::matrix},
    {"?trsm", "sdcz", "SOOOmna....", trmm, Kind::matrix},

    {"?getrf", "sdcz", "mn...i", getrf, Kind::lapack},
    {"?getrs", "sdcz", "Onr.....i", getrs, Kind::lapack},
    {"?gesv", "sdcz", "nr.....i", gesv, Kind::lapack},
    {"?getri", "sdcz", "n....wi", getri, Kind::lapack},
    {"?potrf", "sdcz", "On..i", potrf, Kind::lapack},
    {"?potrs", "sdcz", "Onr....i", potrs, Kind::lapack},
    {"?posv", "sdcz", "Onr....i", posv, Kind::lapack},
    {"?potri", "sdcz", "On..i", potri, Kind::lapack},
    {"?trtrs", "sdcz", "OOOnr....i", trtrs, Kind::lapack},
    {"?trtri", "sdcz", "OOn..i", trtri, Kind::lapack},
    {"?geqrf", "sdcz", "mn....wi", geqrf, Kind::lapack},
    {"?orgqr", "sd", "mnk....wi", orgqr, Kind::lapack},
    {"?ungqr", "cz", "mnk....wi", orgqr, Kind::lapack},
    {"?ormqr", "sd", "SOmnk......wi", ormqr, Kind::lapack},
    {"?unmqr", "cz", "SOmnk......wi", ormqr, Kind::lapack},
    {"?gels", "sdcz", "Omnr.....wi", gels, Kind::lapack},

    {"?syev", "sd", "OOn....wi", time_only, Kind::lapack},
    {"?heev", "cz", "OOn....w.i", time_only, Kind::lapack},
    {"?syevd", "sd", "OOn....w.wi", time_only, Kind::lapack},
    {"?heevd", "cz", "OOn....w.w.wi", time_only, Kind::lapack},
    {"?syevr", "sd", "OOOn..bb..b......w.wi", time_only, Kind::lapack},
    {"?heevr", "cz", "OOOn..bb..b......w.w.wi", time_only, Kind::lapack},
    {"?syevx", "sd", "OOOn..bb..b.....w..i", time_only, Kind::lapack},
    {"?heevx", "cz", "OOOn..bb..b.....w...i", time_only, Kind::lapack},
    {"?sygv", "sd", ".OOn......wi", time_only, Kind::lapack},
    {"?hegv", "cz", ".OOn......w.i", time_only, Kind::lapack},
    {"?sygvd", "sd", ".OOn......w.wi", time_only, Kind::lapack},
    {"?hegvd", "cz", ".OOn......w.w.wi", time_only, Kind::lapack},
    {"?sygvx", "sd", ".OOOn....bb..b.....w..i", time_only, Kind::lapack},
    {"?hegvx", "cz", ".OOOn....bb..b.....w...i", time_only, Kind::lapack},
    {"?geev", "sd", "OOn.........wi", time_only, Kind::lapack},
    {"?geev", "cz", "OOn........w.i", time_only, Kind::lapack},
    {"?geevx", "sd", "OOOOn...............w.i", time_only, Kind::lapack},
    {"?geevx", "cz", "OOOOn..............w.i", time_only, Kind::lapack},
    {"?gees", "sd", "OO.n........w.i", time_only, Kind::lapack},
    {"?gees", "cz", "OO.n.......w..i", time_only, Kind::lapack},
    {"?ggev", "sd", "OOn............wi", time_only, Kind::lapack},
    {"?ggev", "cz", "OOn...........w.i", time_only, Kind::lapack},
    {"?gesvd", "sd", "OOmn........wi", time_only, Kind::lapack},
    {"?gesvd", "cz", "OOmn........w.i", time_only, Kind::lapack},
    {"?gesdd", "sd", "Omn........w.i", time_only, Kind::lapack},
    {"?gesdd", "cz", "Omn........w..i", time_only, Kind::lapack},
    {"?gelsd", "sd", "mnr.....b..w.i", time_only, Kind::lapack},
    {"?gelsd", "cz", "mnr.....b..w..i", time_only, Kind::lapack},
    {"?gelss", "sd", "mnr.....b..wi", time_only, Kind::lapack},
    {"?gelss", "cz", "mnr.....b..w.i", time_only, Kind::lapack},
};

inline constexpr std::uint16_t routine_count = std::size(routines);

/// The index of xerbla, through which the libraries report a bad argument.
inline constexpr std::uint16_t error_handler = routine_count;

/// How a routine is called. It is kept in RoutineId::variant.
struct Variant {
  std::uint8_t precision;  ///< An index into `all_precisions`.
  bool is_c;               ///< CBLAS or LAPACKE, which pass sizes by value.
  bool is_64_bit;          ///< The name says so. Others may be too, but their low halves suffice.

  constexpr bool is_complex() const { return precision >= 2; }
  constexpr bool is_double() const { return precision % 2 == 1; }
  constexpr std::uint16_t packed() const {
    return static_cast<std::uint16_t>(precision | is_c << 2 | is_64_bit << 3);
  }
  static constexpr Variant unpacked(std::uint16_t bits) {
    return {static_cast<std::uint8_t>(bits & 3), (bits & 4) != 0, (bits & 8) != 0};
  }
};

}  // namespace laptime::attach::blas
