#pragma once

#include <laptime/profiling/region.hpp>
#include <type_traits>

#include "interposer/slots.hpp"

namespace laptime::attach {

/// One call of a wrapped function. It lives on the stack for as long as the call.
struct Call {
  const Slot& slot;
  const Word* words;  ///< The arguments that are not floating-point values, in order.

  // For `before` to leave for `after`.
  Work work{};
  void* state = nullptr;

  /// An integer, enumeration or pointer.
  template <class Value>
  Value argument(std::size_t position) const noexcept {
    if constexpr (std::is_pointer_v<Value>) {
      return reinterpret_cast<Value>(words[position]);  // NOLINT(performance-no-int-to-ptr)
    } else {
      return static_cast<Value>(words[position]);
    }
  }
};

/// What a family does around the real function. Neither hook may change errno.
struct Hooks {
  /// Says whether to call `after`, which an exception or a longjmp may still skip.
  bool (*before)(Call& call) noexcept;
  /// `result` is 0 for Signature::real. Only the bits of the function's result type mean anything.
  void (*after)(Call& call, Word result) noexcept;
};

// Each family's calls.cpp defines one of these.
extern const Hooks blas_hooks;
extern const Hooks gpu_hooks;
extern const Hooks kokkos_hooks;
extern const Hooks mpi_hooks;
extern const Hooks petsc_hooks;
extern const Hooks ranges_hooks;
extern const Hooks process_hooks;

const SlotTable& slot_table() noexcept;

}  // namespace laptime::attach
