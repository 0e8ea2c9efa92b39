#include "interposer/real_symbols.hpp"

#include <dlfcn.h>

#include <memory>

#include "interposer/call.hpp"
#include "model/caller_state.hpp"

namespace laptime::attach {

void* real_symbol(const link_map& library, const char* name) noexcept {
  const detail::KeptErrno kept;
  const std::unique_ptr<void, int (*)(void*)> handle(
      dlopen(library.l_name, RTLD_LAZY | RTLD_NOLOAD), dlclose);
  void* const address = handle != nullptr ? dlsym(handle.get(), name) : nullptr;
  if (address == nullptr) dlerror();  // The program must not find this failure there.
  return unwrapped(address);
}

void* unwrapped(void* address) noexcept {
  for (const Slot& slot : slot_table().slots) {
    if (address != nullptr && slot.stub == address) return slot.real;
  }
  return address;
}

}  // namespace laptime::attach
