#pragma once

#include <dlfcn.h>

#include "interposer/real_symbols.hpp"

namespace laptime::attach::petsc {

/// A variable of PETSc's, or null. The program may hold the live copy, which a look-up in the
/// library would miss. For a thread-local variable it is this thread's.
template <class Value>
Value* variable(const link_map& library, const char* name) noexcept {
  if (void* const global = dlsym(RTLD_DEFAULT, name)) return static_cast<Value*>(global);
  dlerror();  // The program must not find this failure there.
  return static_cast<Value*>(real_symbol(library, name));
}

inline bool is_initialized(const link_map& library) noexcept {
  const auto ask = real_function<int(void*)>(library, "PetscInitialized");
  int answer = 0;  // A PetscBool is this or a byte, by version.
  return ask != nullptr && ask(&answer) == 0 && answer != 0;
}

}  // namespace laptime::attach::petsc
