#pragma once

#include <link.h>

namespace laptime::attach::blas {

/// Asks a BLAS library how many threads it uses, and notes that in the profile's
/// `hardware.gflops.threads`. That stays 0 if a library does not say, or if answers differ.
void note_threads_of(const link_map& library) noexcept;

}  // namespace laptime::attach::blas
