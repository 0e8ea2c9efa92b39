#include <fmt/format.h>

#include <laptime/profiling/autosave.hpp>

#include "runtime/runtime.hpp"
#include "runtime/saving/handler_exit.hpp"

namespace laptime {

using detail::Occasion;
using detail::Runtime;
using detail::Saver;

Autosave::Autosave(const AutosaveOptions& options) {
  if (!(options.interval_seconds >= 0 &&
        options.interval_seconds <= detail::SavedReport::longest_interval_seconds)) {
    throw InputError(fmt::format("interval_seconds is {}, but must be from 0 to a year",
                                 options.interval_seconds));
  }
  if (options.signal != 0 && !detail::can_save_on(options.signal)) {
    throw InputError(
        fmt::format("signal {} is not one to save on, such as SIGUSR1", options.signal));
  }
  if (options.files.empty()) throw InputError("an Autosave needs at least one file");
  std::string problems;
  report_ = std::make_shared<detail::SavedReport>(options, "Autosave", problems);
  if (!problems.empty()) throw InputError(problems);
  Saver& saver = Runtime::instance().saver();
  saver.add(report_);
  if (saver.start()) return;
  saver.remove(*report_);
  throw Error("no thread could be started to save reports");
}

Autosave::~Autosave() {
  // The report then stays with the saver, which saves it as the program exits.
  if (detail::is_reentered() || detail::handler_exit::is_under_way()) return;
  if (report_->options().at_end) {
    report_->read_devices(false);
    report_->save({Occasion::Kind::end, "exit", true, false});
  }
  report_->stop();
  Runtime::instance().saver().remove(*report_);
}

void Autosave::add(Profiler& profiler) {
  Runtime::instance().saver().enlist(*report_, detail::ProfilerAccess::state_of(profiler));
}

void Autosave::set_metadata(std::map<std::string, MetadataValue> metadata) {
  report_->set_metadata(std::move(metadata));
}

bool Autosave::save() noexcept {
  return !detail::is_reentered() &&
         report_->save({Occasion::Kind::request, "running", false, false});
}

void Autosave::stop_intervals() noexcept { report_->stop_intervals(); }

}  // namespace laptime
