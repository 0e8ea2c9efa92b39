#pragma once

#include <laptime/profiling/profiler.hpp>
#include <memory>
#include <string>
#include <vector>

namespace laptime {

namespace detail {
class SavedReport;
}

/// Where and when an Autosave writes.
struct LAPTIME_EXPORT AutosaveOptions {
  /// File names or "stderr", like the entries of LAPTIME_PROFILE.
  std::vector<std::string> files;
  /// The time between saves; 0 for none. They leave out streams and timelines.
  double interval_seconds = 300;
  /// A signal, such as SIGUSR1, on which to save and carry on; 0 for none.
  int signal = 0;
  /// Save on SIGTERM, SIGINT, SIGHUP and SIGXCPU, and then die of that signal.
  bool on_termination = true;
  /// Save when the Autosave is destroyed, or else when the program exits.
  bool at_end = true;
  /// Take the names as they are: expand no %p or %r, and add no rank or part to them.
  bool exact_names = false;

  /// The defaults, with LAPTIME_INTERVAL and LAPTIME_SIGNAL applied. A bad value is ignored, with
  /// one line on standard error.
  static AutosaveOptions from_environment();
};

/// Keeps the profile of a long job on disk, as LAPTIME_PROFILE does. While one lives, laptime has a
/// thread that saves, and handles those of the signals that the program has left at their default.
/// In a forked child, an Autosave with `exact_names` does nothing.
class LAPTIME_EXPORT Autosave {
 public:
  /// Throws InputError for a bad option or a file that cannot be written, or Error if no thread
  /// can be started.
  explicit Autosave(const AutosaveOptions& options);
  Autosave(Profiler& profiler, const AutosaveOptions& options) : Autosave(options) {
    add(profiler);
  }
  Autosave(const Autosave&) = delete;
  Autosave& operator=(const Autosave&) = delete;
  ~Autosave();

  /// Includes `profiler` from now on, also once it is destroyed. It is not switched on.
  void add(Profiler& profiler);

  /// Replaces the metadata of later saves.
  void set_metadata(std::map<std::string, MetadataValue> metadata);

  /// Saves now, without waiting for the device. Like the saves that the thread makes, it reports a
  /// failure with one line on standard error. Says whether every file was written.
  bool save() noexcept;

  /// Ends the saves at intervals, and waits for one that is under way.
  void stop_intervals() noexcept;

 private:
  std::shared_ptr<detail::SavedReport> report_;
};

}  // namespace laptime
