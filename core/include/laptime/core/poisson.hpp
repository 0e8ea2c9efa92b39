#pragma once

#include <laptime/core/csr.hpp>

namespace laptime {

/// The 5-point Laplacian on `side` x `side` points, with zero boundary values.
/// Throws InputError unless `side` is positive and the entries fit 32-bit indices.
LAPTIME_EXPORT CsrData poisson2d(std::int64_t side);

/// The 7-point Laplacian on `side` cubed points, likewise.
LAPTIME_EXPORT CsrData poisson3d(std::int64_t side);

}  // namespace laptime
