#pragma once

#include <laptime/laptime.h>

#include "engine/likely.hpp"
#include "runtime/c_interface.hpp"

namespace laptime::bindings {

/// Called by pushes that nobody records, so that later ones need not come into the library.
inline void consider_skipping_calls() noexcept {
  using namespace detail::c_interface;
  if (LAPTIME_RARELY(__atomic_load_n(&laptime_internal_gate, __ATOMIC_RELAXED) == undecided))
    decide_gate(laptime_internal_gate);
}

}  // namespace laptime::bindings
