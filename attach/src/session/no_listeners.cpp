// These replace parts of the profiling library in the attached library's own copy of it. That copy
// receives the program's ranges, so it must not send any. Nor may it take over the C interface's
// regions, which belong to the copy that the program links.

#include "runtime/c_interface.hpp"
#include "runtime/listeners/roctx.hpp"

namespace laptime::detail {

const roctx::Library& roctx::library() noexcept {
  static constexpr Library none;
  return none;
}

void c_interface::offer_region_calls() noexcept {}
void c_interface::note_interest() noexcept {}
bool c_interface::has_skipped_calls() noexcept { return false; }

}  // namespace laptime::detail
