#include <laptime/profiling/autosave.hpp>

#include "executor.hpp"
#include "handles.hpp"
#include "runtime/environment.hpp"

namespace laptime::bindings {
namespace {

constexpr handles::Of<Autosave> living_autosaves("autosave");

}  // namespace
}  // namespace laptime::bindings

using namespace laptime::bindings;

laptime_status laptime_autosave_create(laptime_autosave* autosave,
                                       const laptime_executor* executors, size_t count,
                                       const char* files, double interval_seconds,
                                       int signal_number) {
  return with_status(__func__, [&] {
    laptime_autosave& handle = cleared(autosave, "autosave");
    const std::vector<std::shared_ptr<Executor>> saved = executors_of(executors, count);
    const auto made = std::make_shared<laptime::Autosave>(laptime::AutosaveOptions{
        laptime::detail::environment::files_in_list(not_null(files, "files")), interval_seconds,
        signal_number});
    for (const auto& executor : saved) made->add(executor->profiler);
    handle.id = living_autosaves.add(made);
  });
}

laptime_status laptime_autosave_save(laptime_autosave autosave) {
  return with_status(__func__, [&] {
    if (!living_autosaves.get(autosave.id)->save())
      throw laptime::Error("a file could not be written; standard error says why");
  });
}

laptime_status laptime_autosave_destroy(laptime_autosave autosave) {
  return with_status(__func__, [&] { living_autosaves.remove(autosave.id); });
}
