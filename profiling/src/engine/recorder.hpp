#pragma once

#include <laptime/profiling/options.hpp>
#include <laptime/profiling/region.hpp>
#include <mutex>
#include <optional>
#include <thread>

#include "engine/biased_lock.hpp"
#include "engine/call_tree.hpp"
#include "engine/incidents.hpp"
#include "engine/own_cost.hpp"
#include "engine/sampler.hpp"
#include "engine/span_queue.hpp"
#include "engine/tally.hpp"
#include "engine/timeline_log.hpp"
#include "runtime/listeners/markers.hpp"

namespace laptime::detail {

enum class RegionKind : std::uint8_t { scoped, scoped_uncapturable, pushed };

/// The regions of one thread on one profiler: its stack, call tree and device events.
/// Only its thread opens regions, but any thread may make the other calls.
class alignas(64) Recorder {
 public:
  /// What a snapshot takes from a recorder besides its call tree.
  struct Extras {
    IncidentReport* incidents = nullptr;
    Timeline* timeline = nullptr;
    std::uint32_t thread = 0;
  };

  struct Usage {
    std::uint64_t timed_calls = 0;
    std::uint64_t skipped_calls = 0;
    std::uint64_t sampled_calls = 0;
    Ticks in_device_calls = 0;
    Ticks since_first_call = 0;
    Ticks first_device_span = 0;
    Ticks last_device_span = 0;
  };

  Recorder(DeviceClock* clock, std::shared_ptr<TimelineQuota> quota);

  /// Hides its regions from the markers' listeners.
  void silence() noexcept { is_silent_ = true; }

  void configure(const ProfilingOptions& options, const OwnCost& cost);

  /// Gives the token that close() takes.
  std::uint64_t open(std::string_view name, Work work, RegionKind kind);
  void close(std::uint64_t token) noexcept;

  /// The commonest cases of open() and close(), defined in recorder_shortcuts.hpp. They give 0 and
  /// false where the full form is needed. Only open() tells the markers' listeners.
  inline std::uint64_t open_quickly(std::string_view name, NameEnds ends, Work work,
                                    RegionKind kind, ThreadState& thread) noexcept;
  inline bool close_quickly(std::uint64_t token, const ThreadState& thread) noexcept;

  /// Opens a region for the markers alone.
  std::uint64_t open_unrecorded(const markers::Ticket& ticket);

  /// Notes a push_region made while profiling is off. False if no region is open to confuse it
  /// with.
  bool push_unrecorded();

  /// Closes the innermost pushed region. False if none is open inside the innermost scoped one.
  bool pop() noexcept;
  void note_stray_pop() noexcept;

  /// The token of the innermost open region, or 0.
  std::uint64_t innermost() noexcept;
  void add_wait(Ticks waited) noexcept;
  /// False if there is no timeline.
  bool add_mark(std::string_view name);
  void add_activity(std::string_view name, Timeline::DeviceWork work);

  /// Waits for the pending spans, without holding up the recorder's thread, and reads them.
  /// One thread at a time may be in this, reset() or release_device().
  /// Gives how long it waited.
  Ticks read_pending() noexcept;
  Usage add_to(Tally& tally, const Extras& extras);
  void reset();
  void release_device() noexcept;

  /// The profiler is gone: no more regions will be opened.
  void orphan() noexcept { orphaned_ = true; }
  bool orphaned() const noexcept { return orphaned_; }
  /// Whether no ScopedRegion refers to this recorder.
  bool unreferenced() noexcept;

  /// Called as the thread ends. Another may then adopt() the recorder, which bounds memory.
  void vacate() noexcept;
  bool adopt() noexcept;

 private:
  enum class Timing : std::uint8_t {
    host,
    device,  ///< The frame holds a pair of events.
    host_without_events,
    skipped,
    captured,
    unrecorded,
    past_limit
  };

  /// What closing a frame takes.
  enum class Exit : std::uint8_t { full, pop_markers, time_on_host, count_only };

  /// What open_quickly() may do for a call that is to be timed.
  enum class Shortcut : std::uint8_t { none, host, host_with_timeline };

  struct Frame {
    Node* scope;  ///< Where children go.
    Node* node;   ///< Where time and work go.
    std::uint64_t token;
    Ticks begin;
    Work work;
    TimelineLog::Slot slot;
    Timing timing;
    RegionKind kind;
    Exit exit;
    std::uint64_t repeats;  ///< Further identical pushes, unless the frame is recorded.
    markers::Ticket ticket;
    EventPair events;
    Ticks device_cost;
    Ticks waited;  ///< Kept for sampled calls alone.

    bool recorded() const noexcept { return timing < Timing::unrecorded; }
    bool timed() const noexcept { return timing <= Timing::host_without_events; }
  };

  Frame& push_frame(Node* node, RegionKind kind, const markers::Ticket& ticket);
  Frame& push_into_room(Node* node, RegionKind kind, ThreadState& thread) noexcept {
    Frame& frame = *++top_;
    frame.scope = frame.node = node;
    frame.token = ++thread.last_token;
    frame.kind = kind;
    return frame;
  }
  inline std::uint64_t open_in_shortcut(std::string_view name, NameEnds ends, Work work,
                                        RegionKind kind, ThreadState& thread) noexcept;
  inline bool close_in_shortcut(std::uint64_t token) noexcept;
  std::uint64_t push_placeholder(Timing timing, RegionKind kind, const markers::Ticket& ticket);
  void start(Frame& frame);
  void start_on_device(Frame& frame);
  bool asks_if_capturing(const Frame& frame) noexcept;
  void finish(Frame& frame) noexcept;
  void account_for(Frame& frame);
  void finish_on_device(Frame& frame, Ticks end);
  void plan_sampling(const Frame& frame, Ticks end);
  void give_up_events(Frame& frame) noexcept;
  void close_top(std::unique_lock<BiasedLock>& lock) noexcept;
  bool on_own_thread() const noexcept { return owner_ == std::this_thread::get_id(); }

  BiasedLock lock_;
  bool uses_device_ = false;
  bool keeps_timeline_ = false;
  bool is_silent_ = false;
  Shortcut shortcut_ = Shortcut::none;
  Frame* top_ = nullptr;
  Frame* last_frame_ = nullptr;
  std::vector<Frame> frames_;  ///< The first is the root's.
  Usage usage_;
  Sampler sampler_;
  CallTree tree_;
  TimelineLog timeline_;
  Node past_limit_;  ///< The scope of frames past a limit; it never has children.
  Incidents incidents_;
  std::optional<SpanQueue> spans_;
  ClockStatus last_read_;
  OwnCost cost_;
  std::uint64_t skipped_at_sample_ = 0;
  Ticks in_questions_since_sample_ = 0;
  std::uint64_t stale_guards_ = 0;  ///< Scoped regions closed early, whose guards still live.
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<bool> vacant_{false};
  std::atomic<bool> orphaned_{false};
};

}  // namespace laptime::detail
