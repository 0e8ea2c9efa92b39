#pragma once

#include "interposer/slots.hpp"

namespace laptime::attach {

/// The address of `name` in `library` or in what that depends on, or null. For a wrapped function
/// it is the real one, so that laptime's own calls are not seen. Unlike dlsym, it leaves dlerror
/// alone, and does not wait for another thread that is running a library's constructor.
void* real_symbol(const link_map& library, const char* name) noexcept;

template <class Function>
Function* real_function(const link_map& library, const char* name) noexcept {
  return reinterpret_cast<Function*>(real_symbol(library, name));
}

/// The real function if `address` is a stub, and else `address`.
void* unwrapped(void* address) noexcept;

}  // namespace laptime::attach
