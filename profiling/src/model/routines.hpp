#pragma once

#include <laptime/profiling/export.hpp>
#include <string_view>

/// What a region's name says about a library call or a copy. `laptime run` names a call after the
/// routine and then its shape, as in "dgemm NN 200x50x100".
namespace laptime::detail {

/// "dgemm" for that name. A name that starts with no routine of BLAS, LAPACK, a GPU's library or
/// MPI is returned whole.
std::string_view without_shape(std::string_view name);

/// Whether it is a call of BLAS, on the host or on a GPU.
bool is_blas_call(std::string_view name);

LAPTIME_EXPORT bool is_mpi_call(std::string_view name);

/// Whether the name is that of a copy between the host and a device: "copy to device" or "copy to
/// host" and anything after it, or a name that holds a vendor's word for one, such as "HtoD".
LAPTIME_EXPORT bool names_link_copy(std::string_view name) noexcept;

/// On a device these words mean such a copy too. On the host they may as well mean a network.
bool names_upload_or_download(std::string_view name) noexcept;

}  // namespace laptime::detail
