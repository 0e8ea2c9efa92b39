#pragma once

#include <laptime/profiling/autosave.hpp>
#include <map>

#include "engine/profiler_state.hpp"
#include "runtime/launch.hpp"
#include "runtime/saving/destination.hpp"
#include "runtime/saving/label_totals.hpp"

namespace laptime::detail {

/// Why a report is being saved.
struct Occasion {
  enum class Kind { interval, request, end };

  Kind kind = Kind::request;
  std::string ended = "running";  ///< For RunInfo::ended.
  bool has_read_device = false;
  bool is_on_saving_thread = false;
};

/// The profilers of one LAPTIME_PROFILE or Autosave, living and destroyed, and where they are
/// saved.
class SavedReport {
 public:
  static constexpr double longest_interval_seconds = 366 * 86400;

  /// Leaves out the files that cannot be written, and says why in `problems`. `subject` is what
  /// later messages call the report.
  SavedReport(const AutosaveOptions& options, const char* subject, std::string& problems);

  const AutosaveOptions& options() const noexcept { return options_; }
  int rank() const noexcept { return launch_.rank.value_or(0); }
  /// Whether a launcher may kill the job's other ranks as soon as this process dies.
  bool is_of_watched_rank() const noexcept {
    return launch_.is_one_of_several() && !launch_.is_inside_rank && !is_inherited_;
  }
  bool has_destination() const noexcept { return !destinations_.empty(); }
  bool needs_timeline() const noexcept;

  void enlist(const std::shared_ptr<ProfilerState>& profiler);
  void set_metadata(std::map<std::string, MetadataValue> metadata);

  /// Keeps what `profiler` recorded, if it is enlisted, as it is destroyed.
  void retire(ProfilerState& profiler) noexcept;

  /// Waits for the pending spans of all its profilers. `streams_may_be_gone` is for the exit.
  void read_devices(bool streams_may_be_gone) noexcept;

  /// Makes no vendor call. Says whether every file was written. Nothing is saved after the end.
  bool save(const Occasion& occasion) noexcept;

  bool saves_at_intervals() const noexcept { return saves_at_intervals_; }

  /// Both wait for a save that is under way.
  void stop_intervals() noexcept;
  void stop() noexcept;

  /// Forgets what the parent recorded. Nothing is saved until claim_names().
  void restart_in_child() noexcept;
  void claim_names();

  /// When the next interval ends. It is for the saving thread alone.
  std::optional<std::chrono::steady_clock::time_point> next_interval;

 private:
  struct Enlisted {
    std::shared_ptr<ProfilerState> profiler;
    std::uint64_t order;
    EarlierCopies earlier;  ///< For the saving thread alone.
  };

  std::vector<std::shared_ptr<Enlisted>> enlisted() const;
  Profile gather(const Occasion& occasion, bool with_timelines);
  bool has_timeline() const;
  template <class IsDue>
  bool write(const Profile& profile, const Occasion& occasion, IsDue is_due);
  bool gather_and_write(const Occasion& occasion);
  void complain_once(const std::exception& error, const Occasion& occasion) noexcept;

  const AutosaveOptions options_;
  const char* const subject_;
  std::vector<Destination> destinations_;
  Launch launch_;
  bool is_inherited_ = false;

  // A Runtime::Change guards these.
  std::map<const ProfilerState*, std::shared_ptr<Enlisted>> living_;
  std::uint64_t enlisted_so_far_ = 0;
  LabelTotals retired_;
  std::map<std::string, MetadataValue> metadata_;

  Lock saving_lock_;  ///< Keeps an earlier snapshot from being written over a later one.
  std::atomic<bool> has_names_{false};
  std::atomic<bool> saves_at_intervals_;
  std::atomic<bool> has_ended_{false};
  std::atomic<bool> has_lost_regions_{false};
  std::atomic<bool> has_complained_{false};
};

}  // namespace laptime::detail
