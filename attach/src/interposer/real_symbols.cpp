#include "interposer/real_symbols.hpp"

#include <algorithm>

#include "interposer/call.hpp"
#include "interposer/export_table.hpp"

namespace laptime::attach {
namespace {

const link_map* loaded_library(const link_map& any, std::string_view name) noexcept {
  const link_map* library = &any;
  while (library->l_prev != nullptr) library = library->l_prev;
  for (; library != nullptr; library = library->l_next) {
    const ExportTable exports(*library);
    if (name == exports.library_name() || name == exports.file_name() || name == library->l_name)
      break;
  }
  return library;
}

/// In the order of dlsym: the library, what it needs, and then what those need.
void* search_from(const link_map& first, const char* name) noexcept {
  std::array<const link_map*, 256> libraries{&first};
  auto end = libraries.begin() + 1;
  for (auto next = libraries.begin(); next != end; ++next) {
    const ExportTable exports(**next);
    if (void* const address = exports.find(name)) return address;
    exports.for_each_needed([&](std::string_view needed_name) {
      const link_map* needed = loaded_library(first, needed_name);
      if (needed != nullptr && end != libraries.end() &&
          std::find(libraries.begin(), end, needed) == end)
        *end++ = needed;
    });
  }
  return nullptr;
}

}  // namespace

void* real_symbol(const link_map& library, const char* name) noexcept {
  struct Search {
    const link_map& library;
    const char* name;
    void* found;
  } search{library, name, nullptr};
  // The list of libraries holds still during this call, whose lock no constructor runs under.
  dl_iterate_phdr(
      [](dl_phdr_info* /*first*/, std::size_t /*size*/, void* data) {
        Search& wanted = *static_cast<Search*>(data);
        wanted.found = search_from(wanted.library, wanted.name);
        return 1;
      },
      &search);
  return unwrapped(search.found);
}

void* unwrapped(void* address) noexcept {
  for (const Slot& slot : slot_table().slots) {
    if (address != nullptr && slot.stub == address) return slot.real;
  }
  return address;
}

}  // namespace laptime::attach
