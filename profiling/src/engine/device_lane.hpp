#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/device_stream.hpp"
#include "engine/event.hpp"
#include "engine/sampling_state.hpp"

namespace laptime::detail {

/// Which call a span belongs to. The lane only carries it.
struct SpanOwner {
  std::uint32_t node = 0;  ///< 0 for the span of DeviceLane::mark_end().
  std::uint64_t timeline_slot = 0;
  Ticks host_end = 0;

  /// What an overhead budget needs to know of the call.
  struct Sample {
    float stands_for = 0;      ///< How many untimed calls.
    float skipped_before = 0;  ///< The region's calls since its last timed one.
    /// Whether the stream had no backlog. The members below are 0 if it had one.
    bool kept_up = false;
    float own_cost_ns = 0;  ///< The thread's calls to the clock since that last timed call.
    float record_cost_ns = 0;
    /// A span no longer than this ended on an idle stream, and so includes a record's cost.
    float idle_bound_ns = 0;
  };
  std::optional<Sample> sample;
};

struct FinishedSpan {
  /// A float of milliseconds cannot hold a position far from its origin, so ends are measured from
  /// an anchor event, which is renewed often.
  struct Position {
    std::int64_t since_anchor_ns = 0;
    /// Set if the anchor is new: the time since the last position's, or -1 if that is not known.
    std::optional<std::int64_t> anchor_gap_ns;
  };

  SpanOwner owner;
  const DeviceStream* stream = nullptr;
  std::int64_t duration_ns = 0;
  std::optional<Position> position;
  StreamTime end;  ///< Known for a sample, and where there is a position.
};

class SpanReceiver {
 public:
  virtual void receive(const FinishedSpan& span) = 0;

 protected:
  ~SpanReceiver() = default;
};

/// Why calls went untimed, or were timed badly.
struct SpanLosses {
  std::uint64_t overflowed = 0;
  std::uint64_t impossible = 0;
  /// Two threads had regions open on the stream at once, so their spans hold each other's work.
  bool stream_was_shared = false;
  ClockStatus failure;  ///< The first of each kind.
  ClockStatus refusal;

  void note(const ClockStatus& status) noexcept;
  void merge(const SpanLosses& other) noexcept;
};

/// One thread's events on one stream: a pool, and a queue of spans that are handed back once they
/// are complete. Only wait_for() ever waits. The recorder's lock guards all other calls.
class DeviceLane {
 public:
  explicit DeviceLane(std::shared_ptr<DeviceStream> stream) : stream_(std::move(stream)) {}
  DeviceLane(const DeviceLane&) = delete;
  DeviceLane& operator=(const DeviceLane&) = delete;
  /// Destroys the events without reading them. All pairs must have been given back.
  ~DeviceLane();

  const std::shared_ptr<DeviceStream>& stream() const noexcept { return stream_; }
  bool has_open_calls() const noexcept { return open_calls_ > 0; }
  DeviceClock& clock() const noexcept { return *stream_->clock; }
  bool is_per_thread() const noexcept { return stream_->is_per_thread; }
  std::size_t pending() const noexcept { return size_; }
  /// Those of them that have an owner.
  std::size_t unread() const noexcept { return size_ - disowned_; }
  /// How the last collect_all() ended.
  const ClockStatus& last_read() const noexcept { return last_read_; }
  SpanLosses& losses() noexcept { return losses_; }
  const SpanLosses& losses() const noexcept { return losses_; }

  /// Surround every call, timed or not, so that the stream knows whether threads overlap on it.
  void enter() noexcept;
  void leave() noexcept;

  /// Takes a pair and records its start. Unless the result is ok, the caller holds no pair.
  /// A `favoured` call may use a reserve beyond the limit on pending spans.
  ClockStatus begin(EventPair& events, bool favoured);

  /// Records the stop. If that is ok, call enqueue(); else the pair has been taken back.
  ClockStatus end(EventPair& events) noexcept;

  /// Whether the device has passed an event that this thread recorded.
  bool has_reached(const Event& event) const noexcept;

  /// `skipped_calls` is how many of its calls the thread has skipped so far, all before these
  /// events.
  void enqueue(const EventPair& events, const SpanOwner& owner, bool needs_position,
               std::uint64_t skipped_calls) noexcept;
  void give_back(const EventPair& events) noexcept;

  /// Queues an empty span, whose end shows how long the calls after the last timed one took. Does
  /// nothing unless `skipped_calls`, the thread's count, has grown since the last mark.
  void mark_end(std::uint64_t skipped_calls) noexcept;

  /// The end of the newest span, if that has been read and no call was skipped after it.
  std::optional<StreamTime> known_end(std::uint64_t skipped_calls) const noexcept;

  /// Reads whole batches that are complete, once enough spans have gathered since the last try.
  void collect_if_due(SpanReceiver& receiver) noexcept;

  /// Reads every span that is complete.
  ClockStatus collect_all(SpanReceiver& receiver, bool recorded_here) noexcept;

  /// The newest pending stop event, or null. It stays out of the pool until unpin(), so that it
  /// can be waited for without the lock.
  DeviceClock::Event pin_newest() noexcept;
  ClockStatus wait_for(DeviceClock::Event pinned, bool recorded_here) const noexcept;
  void unpin() noexcept;
  bool is_pinned() const noexcept { return pinned_ != nullptr; }

  /// Forgets the losses and the owners of pending spans, whose events still finish in order.
  void reset() noexcept;

  /// Gives up on the pending spans, which stay untimed.
  void drop_pending() noexcept;

 private:
  static constexpr std::size_t batch = 32;

  struct PendingSpan {
    EventPair events;
    SpanOwner owner;
    bool needs_position = false;
  };

  PendingSpan& at(std::size_t offset) noexcept { return ring_[(head_ + offset) % ring_.size()]; }
  ClockStatus grow();
  void release(Event event) noexcept;
  void pop_front() noexcept;
  ClockStatus read_front(SpanReceiver& receiver, std::size_t count) noexcept;
  ClockStatus read_front(SpanReceiver& receiver);
  StreamTime time_of(Event& stop, Ticks host_end);
  FinishedSpan::Position position_of(const StreamTime& end);
  template <class Reads>
  ClockStatus collect(bool recorded_here, Reads reads) noexcept;

  const std::shared_ptr<DeviceStream> stream_;
  std::size_t open_calls_ = 0;
  std::vector<Event> pool_;
  std::size_t events_ = 0;  ///< All that exist. The pool and the ring have room for them.
  std::size_t pairs_out_ = 0;
  std::vector<PendingSpan> ring_;
  std::size_t head_ = 0;
  std::size_t size_ = 0;
  std::size_t disowned_ = 0;  ///< This many of the oldest spans are from before a reset.
  std::size_t calls_since_collecting_ = 0;
  Event anchor_;
  StreamTime anchor_time_;
  StreamTime anchor_of_last_position_;
  StreamTime newest_end_;
  std::uint64_t skipped_calls_at_mark_ = 0;
  DeviceClock::Event pinned_ = nullptr;
  Event released_while_pinned_;
  SpanLosses losses_;
  ClockStatus last_read_;
};

}  // namespace laptime::detail
