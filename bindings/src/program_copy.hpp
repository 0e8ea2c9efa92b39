#pragma once

#include <algorithm>
#include <atomic>

#include "engine/likely.hpp"
#include "runtime/c_interface.hpp"

/// A C++ program that links the static libraries has a copy of laptime beside the one in this
/// library. Calls that name no executor go to the copy that has the thread's innermost region.
namespace laptime::bindings::program_copy {

using detail::c_interface::RegionCalls;

/// Null until such a copy has switched a profiler on.
extern std::atomic<const RegionCalls*> calls;

/// Null until this thread has asked that copy for them.
extern __thread RegionCalls::Thread its_thread;

inline bool exists() noexcept { return calls.load(std::memory_order_relaxed) != nullptr; }

/// False if that copy is known to have no region open on this thread.
inline bool may_have_regions() noexcept {
  return exists() && (its_thread.may_have_regions == nullptr || *its_thread.may_have_regions);
}

/// That copy's calls if it has the thread's innermost region, or else null.
const RegionCalls* if_innermost() noexcept;

void ask_for_thread() noexcept;

/// Each copy numbers its regions with rising tokens. Keeping the two counts in step makes the
/// higher token the inner region across both.
inline void align_known_tokens() noexcept {
  std::uint64_t& own = detail::thread_state.last_token;
  own = std::max(own, *its_thread.last_token);
  *its_thread.last_token = own + 1;
}

/// Called before this library opens a region.
inline void align_tokens() noexcept {
  if (!exists()) return;
  if (LAPTIME_RARELY(its_thread.last_token == nullptr)) ask_for_thread();
  align_known_tokens();
}

}  // namespace laptime::bindings::program_copy
