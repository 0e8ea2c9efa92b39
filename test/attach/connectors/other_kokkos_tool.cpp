// A Kokkos tool of the user's own. One of its exports calls another, which laptime also has.

#include <cstdint>
#include <cstdio>

extern "C" {

void kokkosp_push_profile_region(const char* name) { std::printf("other tool: %s\n", name); }

void kokkosp_begin_parallel_reduce(const char* name, std::uint32_t /*device*/, std::uint64_t* id) {
  *id = 0;
  void (*volatile const through_the_linker)(const char*) = kokkosp_push_profile_region;
  through_the_linker(name);
}
}
