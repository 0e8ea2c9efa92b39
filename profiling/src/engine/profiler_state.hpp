#pragma once

#include <laptime/profiling/profiler.hpp>
#include <unordered_map>
#include <vector>

#include "engine/recorder.hpp"
#include "engine/snapshot.hpp"
#include "engine/span_table.hpp"
#include "engine/timer.hpp"

namespace laptime::detail {

class Tracer;

/// What the threads of one Profiler share.
class ProfilerState {
 public:
  ProfilerState(Identity identity, std::unique_ptr<DeviceClock> clock);

  Timer& timer() noexcept { return timer_; }
  bool is_asynchronous() const noexcept { return settings_.is_asynchronous; }

  /// A copy of the Profiler's switch, for lanes, which may outlive it.
  std::atomic<bool> is_enabled{false};

  /// Kept for the runtime. Empty unless the profiler's owner can record kernels.
  std::function<std::unique_ptr<Tracer>()> start_tracer;

  bool is_shut_down() const noexcept { return is_shut_down_; }
  bool has_kept_timeline() const noexcept { return has_kept_timeline_; }

  void configure(const ProfilingOptions& options);

  /// A recorder for the calling thread: one whose thread has ended, or a new one.
  std::shared_ptr<Recorder> claim_recorder(const ThreadRole& role);

  /// Null until the first span has made one.
  std::shared_ptr<SpanTable> span_table() const;
  std::shared_ptr<SpanTable> make_span_table(Ticks run_start);

  /// Throws InputError past the limit on names.
  std::shared_ptr<DeviceStream> add_lane(const std::string& name,
                                         std::unique_ptr<DeviceClock> clock);

  /// Empty for the profiler's own stream.
  std::string lane_name(LaneId lane) const;

  /// Reads and frees the events of one lane's stream. Gives how long it waited for them.
  Ticks close_lane(DeviceStream& stream);

  /// Null where there is no device, or once it has been closed.
  std::shared_ptr<DeviceStream> own_stream() const;

  /// Waits for the events of finished regions and reads them. Gives how long it waited.
  Ticks read_pending(const Patience& patience = {});

  /// What has been read so far, without any vendor call.
  ExecutorProfile snapshot(const SnapshotRequest& request);

  void reset();

  /// Reads and frees the events. Gives how long it waited for them.
  Ticks close();

  /// From here on no stream is handed to the vendor, as their owners may have destroyed them.
  void forget_stream() noexcept;

  /// Frees the events unread and destroys the clock, as the Profiler goes.
  void shut_down() noexcept;

  /// Forgets the parent's calls and never again touches its device. `own` is the recorder of the
  /// thread that forked, if it has one.
  void restart_in_child(const std::shared_ptr<Recorder>& own, const ThreadRole& role);

  Identity identity() const;
  void set_label(std::string label);
  void add_warning(std::string warning);
  HardwareLimits hardware() const;
  void set_hardware(const HardwareLimits& hardware);
  /// `precision` must be a literal.
  void set_precision(std::string_view name, const char* precision);

 private:
  std::vector<std::shared_ptr<Recorder>> recorders() const;
  Ticks read_pending_locked(const Patience& patience);
  void add_precisions(std::vector<Region>& outermost) const;
  void retire_streams() noexcept;

  /// Held while waiting for the device, so no region may need it.
  Lock reading_lock_;
  /// Guards the members below. It is never held across a vendor call.
  mutable Lock lock_;
  /// Keeps a new recorder from missing a change of options, or the closing of the device.
  Lock claiming_lock_;
  ProfilerSettings settings_;
  OwnCost cost_;
  bool streams_are_retired_ = false;
  std::atomic<bool> is_shut_down_{false};
  std::atomic<bool> has_kept_timeline_{false};
  std::shared_ptr<DeviceStream> stream_;
  std::unordered_map<std::string, const char*> precisions_;  ///< By the name of the region.
  std::vector<std::string> lane_names_;
  std::vector<std::weak_ptr<DeviceStream>> lane_streams_;
  std::vector<std::shared_ptr<Recorder>> recorders_;
  std::shared_ptr<TimelineQuota> quota_;
  std::shared_ptr<SpanTable> spans_;
  Timer timer_;
};

}  // namespace laptime::detail
