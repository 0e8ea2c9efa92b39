#pragma once

#include <dlfcn.h>

namespace laptime::detail {

/// Points `function` at the symbol `name` of a dlopen handle, or at null. Says whether it exists.
template <class Function>
bool find_symbol(void* library, const char* name, Function*& function) noexcept {
  function = reinterpret_cast<Function*>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace laptime::detail
