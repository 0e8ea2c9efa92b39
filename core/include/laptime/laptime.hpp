#pragma once

/// All of laptime but its MPI part.

#include <laptime/core/csr.hpp>
#include <laptime/core/matrix_market.hpp>
#include <laptime/core/peaks.hpp>
#include <laptime/core/poisson.hpp>
#include <laptime/core/solver.hpp>
#include <laptime/core/vector.hpp>
#include <laptime/executors.hpp>
