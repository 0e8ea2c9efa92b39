#include "runtime/listeners/roctx.hpp"

#include <initializer_list>

#include "engine/forks.hpp"
#include "runtime/symbols.hpp"

namespace laptime::detail::roctx {
namespace {

/// `laptime run` wraps ROCTX, and would show this copy's regions a second time.
template <class... Functions>
void bypass_laptime_run(Functions*&... functions) noexcept {
  void* (*unwrapped)(void*) = nullptr;
  if (!find_symbol(RTLD_DEFAULT, "laptime_attach_unwrapped", unwrapped)) return;
  ((functions = reinterpret_cast<Functions*>(unwrapped(reinterpret_cast<void*>(functions)))), ...);
}

Library bind(void* handle) noexcept {
  Library found;
  find_symbol(handle, "roctxRangePushA", found.push);
  find_symbol(handle, "roctxRangePop", found.pop);
  find_symbol(handle, "roctxMarkA", found.mark);
  find_symbol(handle, "roctxRangeStartA", found.start);
  find_symbol(handle, "roctxRangeStop", found.stop);
  find_symbol(handle, "roctxProfilerPause", found.pause);
  find_symbol(handle, "roctxProfilerResume", found.resume);
  bypass_laptime_run(found.push, found.pop, found.mark, found.start, found.stop);
  return found;
}

Library look_for_library() noexcept {
  // rocprofv3 preloads its own library, which a handle of ours would bypass.
  const Library global = bind(RTLD_DEFAULT);
  if (global.has_ranges()) return global;
  for (const char* name :
       {"librocprofiler-sdk-roctx.so.1", "librocprofiler-sdk-roctx.so.0", "libroctx64.so.4"}) {
    if (void* handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL)) {
      const Library found = bind(handle);
      if (found.has_ranges()) return found;
    }
  }
  return {};
}

}  // namespace

const Library& library() noexcept {
  static MadeOnce<Library> found;
  return found.get(look_for_library);
}

}  // namespace laptime::detail::roctx
