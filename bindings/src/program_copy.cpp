#include "program_copy.hpp"

#include <laptime/laptime.h>

namespace laptime::bindings::program_copy {

std::atomic<const RegionCalls*> calls{nullptr};
__thread RegionCalls::Thread its_thread{};

void ask_for_thread() noexcept { its_thread = calls.load()->thread(); }

const RegionCalls* if_innermost() noexcept {
  if (!may_have_regions()) return nullptr;
  if (its_thread.last_token == nullptr) ask_for_thread();
  const RegionCalls* program = calls;
  const std::uint64_t token = program->innermost();
  return token != 0 && token > detail::c_interface::region_calls().innermost() ? program : nullptr;
}

/// The first copy to offer is taken. This library's own copy offers too.
extern "C" LAPTIME_API bool laptime_internal_offer_regions_1(const RegionCalls* offered) {
  const RegionCalls* none = nullptr;
  if (offered == &detail::c_interface::region_calls()) return false;
  __atomic_store_n(&laptime_internal_gate, detail::c_interface::make_calls, __ATOMIC_SEQ_CST);
  return calls.compare_exchange_strong(none, offered);
}

}  // namespace laptime::bindings::program_copy
