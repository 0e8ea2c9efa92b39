// These replace parts of the profiling library in the attached library's own copy of it. That copy
// receives the program's ranges, so it must not send any. Nor may it take over the C interface's
// regions, which belong to the copy that the program links.

#include <cstdio>

#include "runtime/c_interface.hpp"
#include "runtime/listeners/roctx.hpp"
#include "runtime/saving/complain.hpp"
#include "session/session.hpp"

namespace laptime::detail {

const roctx::Library& roctx::library() noexcept {
  static constexpr Library none;
  return none;
}

void c_interface::offer_region_calls() noexcept {}
void c_interface::note_interest() noexcept {}
bool c_interface::has_skipped_calls() noexcept { return false; }

/// Standard error is the program's. `laptime run` reports by itself a process that did not save.
void complain(std::string_view subject, std::string_view problem) noexcept {
  if (attach::run_folder() != nullptr) return;
  std::fprintf(stderr, "laptime: %.*s: %.*s\n", static_cast<int>(subject.size()), subject.data(),
               static_cast<int>(problem.size()), problem.data());
}

}  // namespace laptime::detail
