// Drives the tool in KOKKOS_TOOLS_LIBS as a Kokkos with CUDA does, and prints the fences it asks
// for.

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

struct Space {
  char name[64];
};

struct Actions {
  void (*fence)(std::uint32_t);
  void (*unused[31])();
};

void* tool = nullptr;

template <class... Arguments>
void tell(const char* name, Arguments... arguments) {
  if (void* const function = dlsym(tool, name))
    reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
}

void copy(Space to, Space from) {
  tell("kokkosp_begin_deep_copy", to, "a", &to, from, "b", &from, std::uint64_t{4096});
  tell("kokkosp_end_deep_copy");
}

}  // namespace

int main() {
  const char* const path = std::getenv("KOKKOS_TOOLS_LIBS");
  tool = path != nullptr ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : nullptr;
  if (tool == nullptr) return 1;
  tell("kokkosp_init_library", 0, std::uint64_t{20240906}, 0U, nullptr);
  bool settings[256]{true};
  tell("kokkosp_request_tool_settings", 1U, settings);
  std::puts(settings[0] ? "fences kept" : "fences declined");
  tell("kokkosp_provide_tool_programming_interface", 1U,
       Actions{[](std::uint32_t) { std::puts("fence"); }, {}});
  constexpr std::uint32_t cuda = 2U << 24;
  std::uint64_t id = 0;
  tell("kokkosp_begin_parallel_reduce", "Z4mainEUliE_", cuda, &id);
  tell("kokkosp_end_parallel_reduce", id);
  copy({"Cuda"}, {"Host"});
  copy({"Host"}, {"Host"});
  tell("kokkosp_finalize_library");
}
