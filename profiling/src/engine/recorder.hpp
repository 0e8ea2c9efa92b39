#pragma once

#include <laptime/profiling/options.hpp>
#include <mutex>
#include <optional>

#include "engine/lane_set.hpp"
#include "engine/lock.hpp"
#include "engine/region_stack.hpp"
#include "engine/sampler.hpp"
#include "engine/thread_copy.hpp"
#include "engine/time_in_regions.hpp"

namespace laptime::detail {

/// Where a recorder's thread stands in its process.
struct ThreadRole {
  TimeInRegions* main_thread_time = nullptr;  ///< Null on all threads but the main one.
  Ticks run_start = 0;
  std::uint32_t forks = 0;  ///< Tells the recorders that a child inherited from its own.
};

/// The regions of one thread on one profiler. It owns the thread's region stack, call tree and
/// device lanes, and passes each call through them. Only its thread opens regions, but any thread
/// may make the other calls.
class alignas(64) Recorder final : SpanReceiver {
 public:
  /// `stream` is null where there is no device.
  Recorder(std::shared_ptr<DeviceStream> stream, std::shared_ptr<TimelineQuota> quota,
           const ThreadRole& role);

  const ThreadRole& role() const noexcept { return role_; }
  void configure(const ProfilingOptions& options, const OwnCost& cost);

  // Recording, in recorder.cpp.

  /// Gives the token that close() takes.
  std::uint64_t open(std::string_view name, Work work, RegionKind kind, const Ticket& ticket);
  std::uint64_t open_on_lane(const std::shared_ptr<DeviceStream>& stream, std::string_view name,
                             Work work, RegionKind kind, const Ticket& ticket);
  /// For a region that names no stream: it goes on the lane of the region around it.
  std::uint64_t open_inside(std::string_view name, RegionKind kind, const Ticket& ticket);
  void close(std::uint64_t token) noexcept;

  /// Opens a region for the listeners alone.
  std::uint64_t open_unrecorded(RegionKind kind, const Ticket& ticket);

  /// Notes a push made while profiling is off. False if no region is open to confuse it with.
  bool push_unrecorded();

  /// Closes the innermost pushed region. False if none is open inside the innermost scoped one.
  bool pop() noexcept;
  void note_stray_pop() noexcept;

  /// Gives the innermost call no device span.
  void leave_device_untimed() noexcept;

  /// The tokens of the innermost recorded call and of the last call of any kind; 0 if there is
  /// none.
  struct Innermost {
    std::uint64_t recorded;
    std::uint64_t any;
  };
  Innermost innermost() noexcept;

  /// The recorded calls that are open, outermost first.
  struct OpenCall {
    LaneId lane;
    std::string name;
    Ticket ticket;
  };
  std::vector<OpenCall> open_calls();

  /// `warns` says whether a call outside any region is worth a warning.
  void add_work(Work work, bool warns) noexcept;
  void add_count(std::string_view counter, double amount, bool warns) noexcept;
  void add_wait(Ticks waited) noexcept;
  /// False if there is no timeline.
  bool add_mark(std::string_view name);
  void add_activity(std::string_view name, Timeline::DeviceWork work);

  // The commonest cases of open() and close(), in fast_path.hpp. They give 0 and false where the
  // full form is needed.

  inline std::uint64_t open_quickly(std::string_view name, NameEnds ends, Work work,
                                    RegionKind kind, ThreadState& thread) noexcept;
  inline bool close_quickly(std::uint64_t token, const ThreadState& thread) noexcept;

  /// Only if this recorder has the thread's innermost region, on the profiler's own stream.
  inline std::uint64_t open_inside_quickly(std::string_view name, NameEnds ends, RegionKind kind,
                                           bool may_be_outermost, ThreadState& thread) noexcept;
  /// These two only if the innermost call's token is at least `from`.
  inline bool pop_quickly(std::uint64_t from, const ThreadState& thread) noexcept;
  inline bool add_work_quickly(Work work, std::uint64_t from, const ThreadState& thread) noexcept;

  // Reading, resetting and handing over, in recorder_upkeep.cpp. One thread at a time may be in the
  // first three.

  /// Waits for the pending spans, without holding up the recorder's thread, and reads them.
  /// Gives how long it waited for the device.
  /// Given a stream, this and release_device() keep to that one.
  Ticks read_pending(const Patience& patience, const DeviceStream* only = nullptr) noexcept;
  void reset();
  void release_device(const DeviceStream* only = nullptr) noexcept;

  /// Makes no vendor call. False, with nothing copied, if the lock was not to be had.
  bool copy_to(ThreadCopy& copy, Timeline* timeline, std::uint32_t thread,
               const Patience& patience);

  /// Whether a ScopedRegion still refers to this recorder.
  bool has_guards() noexcept;

  /// Called as the thread ends. Another may then adopt() the recorder, which bounds memory.
  void vacate() noexcept;
  bool adopt() noexcept;

  /// For the thread that forked: forgets the parent's calls and device, but keeps track of the
  /// regions that are open, so that their ends still pair up.
  void restart_in_child(std::shared_ptr<TimelineQuota> quota, const ThreadRole& role);

 private:
  /// What open_quickly() may do for a call that is to be timed.
  enum class FastPath : std::uint8_t { none, host, host_with_timeline };

  inline std::uint64_t open_in_fast_path(std::string_view name, NameEnds ends, Work work,
                                         RegionKind kind, ThreadState& thread) noexcept;
  inline bool close_in_fast_path() noexcept;
  template <class Body>
  inline auto in_fast_path(const ThreadState& thread, Body body) noexcept;
  Frame* frame_for_work(bool warns) noexcept;

  std::uint64_t open_locked(std::string_view name, Work work, RegionKind kind, const Ticket& ticket,
                            LaneId lane_id, DeviceLane* lane);
  void start(Frame& frame, DeviceLane* lane) noexcept;
  void start_on_device(Frame& frame) noexcept;
  bool is_in_capture(const Frame& frame) noexcept;
  void close_top(std::unique_lock<Lock>& lock) noexcept;
  void finish(Frame& frame) noexcept;
  void finish_on_device(Frame& frame, Ticks end) noexcept;
  SpanOwner::Sample describe_sample(const Frame& frame, Ticks end) const noexcept;
  void leave_lane(Frame& frame) noexcept;
  void receive(const FinishedSpan& span) override;
  bool on_own_thread() const noexcept { return pthread_equal(owner_, pthread_self()) != 0; }

  void note_outermost_end(const Frame& frame, bool was_skipped, Ticks end) const noexcept {
    if (was_skipped) {
      role_.main_thread_time->add_estimate(frame.node->host.latest);
    } else {
      role_.main_thread_time->leave(end);
    }
  }

  Lock lock_;
  FastPath fast_path_ = FastPath::none;
  bool times_on_device_ = false;
  bool uses_own_lane_ = false;
  std::atomic<bool> vacant_{false};
  Usage usage_;
  ThreadRole role_;
  CallTree tree_;
  RegionStack stack_;
  LaneSet lanes_;
  TimelineLog timeline_;
  Sampler sampler_;
  Incidents incidents_;
  std::atomic<pthread_t> owner_{pthread_self()};  ///< A snapshot reads it before taking the lock.
};

}  // namespace laptime::detail
