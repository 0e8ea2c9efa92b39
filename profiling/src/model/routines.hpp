#pragma once

#include <laptime/profiling/export.hpp>
#include <string_view>

/// What a region's name says about a library call. `laptime run` names one after the routine and
/// then its shape, as in "dgemm NN 200x50x100".
namespace laptime::detail {

/// "dgemm" for that name. A name that starts with no routine of BLAS, LAPACK, a GPU's library or
/// MPI is returned whole.
std::string_view without_shape(std::string_view name);

/// Whether it is a call of BLAS, on the host or on a GPU.
bool is_blas_call(std::string_view name);

LAPTIME_EXPORT bool is_mpi_call(std::string_view name);

}  // namespace laptime::detail
