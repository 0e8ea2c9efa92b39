#include "runtime/process_profiler.hpp"

#include "engine/forks.hpp"
#include "model/figures.hpp"
#include "runtime/environment.hpp"
#include "runtime/listeners/markers.hpp"

namespace laptime::detail::process_profiler {
namespace {

MadeOnce<Profiler> the_profiler;

}  // namespace

Profiler& instance() {
  if (Profiler* made = the_profiler.if_made()) return *made;
  Profiler& profiler = the_profiler.get([] { return Profiler({process_label, "host", ""}); });
  note_switch(profiler);
  return profiler;
}

Profiler* if_enabled() {
  if ((audience.load() & markers::variables_unread) != 0) {
    if (environment::has_report()) note_switch(instance());
    markers::set_sink(markers::variables_unread, false);
  }
  Profiler* made = the_profiler.if_made();
  return made != nullptr && made->enabled() ? made : nullptr;
}

void note_switch(const Profiler& profiler) noexcept {
  if (&profiler != the_profiler.if_made()) return;
  markers::set_sink(markers::process_profiler_sink, profiler.enabled());
}

}  // namespace laptime::detail::process_profiler
