#pragma once

namespace laptime::detail {

/// Whether this code is compiled into the library that `laptime run` loads. That copy is never
/// unloaded, and must not take the dynamic linker's lock while recording: a library's constructor
/// holds it, and may be waiting for a thread that calls the BLAS.
#ifdef LAPTIME_ATTACHED_COPY
inline constexpr bool is_attached_copy = true;
#else
inline constexpr bool is_attached_copy = false;
#endif

}  // namespace laptime::detail
