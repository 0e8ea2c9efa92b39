#include "gpu/followed_calls.hpp"
#include "interposer/wanted.hpp"

namespace laptime::attach {

void list_gpu_names(WantedNames& names) noexcept {
  using namespace gpu;
  constexpr bool is_built[]{LAPTIME_ATTACH_CUDA, LAPTIME_ATTACH_HIP};
  const auto is_built_for = [&](Vendor vendor) { return is_built[static_cast<int>(vendor)]; };
  const auto follow = [&](std::string_view name, std::string_view ending, std::size_t index) {
    names.add({name, ending}, {{Family::gpu, static_cast<std::uint16_t>(index), 0}});
  };

  for (std::uint16_t index = 0; index < routine_count; ++index) {
    const Routine& routine = routines[index];
    if (!is_built_for(routine.api() == Api::hipsparse ? Vendor::hip : Vendor::cuda)) continue;
    const bool is_narrow = routine.arguments.size() <= traits_of(Signature::narrow).words;
    for_each_function(routine, [&](std::string_view name, const char* ending, Variant variant) {
      names.add({name, ending}, {{Family::gpu, index, variant.packed()},
                                 is_narrow ? Signature::narrow : Signature::wide});
    });
  }
  for (const char* version : {"", "_v2"}) {
    for (std::size_t at = 0; at < std::size(endings); ++at) {
      if (is_built_for(endings[at].vendor)) follow(endings[at].name, version, first_ending + at);
    }
    if (is_built_for(Vendor::cuda)) follow(look_up_name, version, look_up);
  }
  if (!is_built_for(Vendor::cuda)) return;
  for (const char* create : {"cusparseCreate", "cusparseCreateConst"}) {
    follow(create, "Bsr", create_bsr);
    follow(create, "SlicedEll", create_sliced_ell);
  }
  follow("cusparseDestroySpMat", "", destroy_sparse_matrix);
}

}  // namespace laptime::attach
