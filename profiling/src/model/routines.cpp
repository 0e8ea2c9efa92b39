#include "model/routines.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "model/text.hpp"

namespace laptime::detail {
namespace {

// Routines without the letter for their type, each between spaces.
constexpr std::string_view blas_stems =
    " amax amin asum axpby axpy cnrm2 casum copy dot dotc dotu drot dscal gbmv gemm gemm3m gemmt "
    "gemv ger gerc geru hbmv hemm hemv her her2 her2k herk hpmv hpr hpr2 nrm2 rot rotg rotm rotmg "
    "sbmv scal sdot spmv spr spr2 srot sscal swap symm symv syr syr2 syr2k syrk tbmv tbsv tpmv "
    "tpsv trmm trmv trsm trsv zasum znrm2 ";
constexpr std::string_view lapack_stems =
    " gbsv gbtrf gbtrs gebrd gecon gees geev gehrd gelqf gels gelsd gelss gelsy geqp3 geqrf gesdd "
    "gesv gesvd getrf getri getrs gges ggev gtsv heev heevd heevr hegv hegvd hesv hetrd hetrf "
    "hetrs orgqr ormqr pbsv pbtrf pbtrs posv potrf potri potrs ptsv stedc steqr stev syev syevd "
    "syevr syevx sygv sygvd sysv sytrd sytrf sytrs trtri trtrs ungqr unmqr ";

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return starts_with(text, start); });
}

std::string_view first_word(std::string_view name) { return name.substr(0, name.find(' ')); }

/// Whether `routine` is a letter for the type and then one of the stems, as "dgemm" and "idamax".
bool is_typed(std::string_view routine, std::string_view stems) {
  if (starts_with(routine, "i")) routine.remove_prefix(1);
  return starts_with_any(routine, {"s", "d", "c", "z"}) &&
         stems.find(' ' + std::string(routine.substr(1)) + ' ') != std::string_view::npos;
}

bool is_lower(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }

/// Whether no word goes on across the place before `at`. A capital may start one, as in
/// "HtoDAsync".
bool is_between_words(std::string_view name, std::size_t at) {
  if (at == 0 || at == name.size()) return true;
  const auto is_letter = [](char letter) { return is_lower(letter) || is_upper(letter); };
  if (!is_letter(name[at - 1]) || !is_letter(name[at])) return true;
  return is_upper(name[at]) &&
         (is_lower(name[at - 1]) || (at + 1 < name.size() && is_lower(name[at + 1])));
}

bool holds_any_word(std::string_view name, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    for (auto at = name.find(word); at != std::string_view::npos; at = name.find(word, at + 1)) {
      if (is_between_words(name, at) && is_between_words(name, at + word.size())) return true;
    }
  }
  return false;
}

}  // namespace

std::string_view without_shape(std::string_view name) {
  const std::string_view word = first_word(name);
  const bool is_routine =
      is_blas_call(word) || is_typed(word, lapack_stems) || is_mpi_call(word) ||
      starts_with_any(word, {"LAPACKE_", "cublas", "cusolver", "cusparse", "hipblas", "hipsolver",
                             "hipsparse", "rocblas_", "rocsolver_", "rocsparse_"});
  return is_routine ? word : name;
}

bool is_blas_call(std::string_view name) {
  const std::string word = lower_case(first_word(name));
  std::string_view routine = word;
  for (const std::string_view library : {"cblas_", "cublas", "hipblas", "rocblas_"}) {
    if (starts_with(routine, library)) routine.remove_prefix(library.size());
  }
  if (starts_with(routine, "gemmex") && routine.size() < word.size()) return true;
  // A batched call is the cure for tiny ones, and "_v2" is only a version.
  return routine.find("batch") == std::string_view::npos &&
         is_typed(routine.substr(0, routine.find('_')), blas_stems);
}

bool is_mpi_call(std::string_view name) { return starts_with(name, "MPI_"); }

bool names_link_copy(std::string_view name) noexcept {
  if (starts_with_any(name, {"copy to device", "copy to host"})) return true;
  return holds_any_word(name, {"HtoD", "DtoH", "H2D", "D2H", "HostToDevice", "DeviceToHost"});
}

bool names_upload_or_download(std::string_view name) noexcept {
  return holds_any_word(name, {"upload", "Upload", "UPLOAD", "download", "Download", "DOWNLOAD"});
}

}  // namespace laptime::detail
