// A plugin with a copy of the static library, as a Python module has.

#include <laptime/profiling/detail/thread_state.hpp>
#include <laptime/profiling/profiler.hpp>

/// Gives the calls of `name` that the plugin's own profiler has so far.
extern "C" [[gnu::visibility("default")]] long record_once(const char* name) {
  static laptime::Profiler profiler({name, "host", "CPU"});
  { const auto region = profiler.region(name); }
  const laptime::Profile profile = profiler.profile();
  const laptime::Region* own = profile.find({name});
  return own != nullptr ? static_cast<long>(own->calls) : 0;
}

/// As if the thread were stopped while this copy moves its figures.
extern "C" [[gnu::visibility("default")]] void stay_reshaping() {
  ++laptime::detail::thread_state.reshaping;
}
