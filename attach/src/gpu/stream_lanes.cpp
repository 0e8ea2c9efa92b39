#include "gpu/stream_lanes.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "engine/forks.hpp"
#include "engine/lock.hpp"
#include "gpu/growing_list.hpp"
#include "gpu/reading.hpp"
#include "model/caller_state.hpp"
#include "session/library_call.hpp"

namespace laptime::attach::gpu {
namespace {

/// CUDA's destroyed streams finish their work, so this many keep their events for a while.
constexpr std::size_t most_destroyed_streams = 64;

/// Gives the same answer to everything.
class AbsentClock final : public DeviceClock {
 public:
  explicit AbsentClock(const ClockStatus& answer) noexcept : answer_(answer) {}

  ClockStatus create(Event& /*event*/) noexcept override { return answer_; }
  void destroy(const Event* /*events*/, std::size_t /*count*/) noexcept override {}
  ClockStatus record(Event& /*event*/, bool /*in_flight*/) noexcept override { return answer_; }
  ClockStatus query(Event /*event*/) noexcept override { return answer_; }
  ClockStatus wait(Event /*event*/) noexcept override { return answer_; }
  ClockStatus elapsed(Event /*start*/, Event /*stop*/, double& /*ms*/) noexcept override {
    return answer_;
  }
  bool capturing() noexcept override { return answer_.code == ClockStatus::Code::capturing; }
  /// Threads that overlap here spoil no one's spans.
  bool stream_per_thread() const noexcept override { return true; }

 private:
  const ClockStatus answer_;
};

struct TimedStream {
  enum class State { alive, destroyed, closing };

  Place place;
  int number;  ///< In its lane's name, or 0.
  Lane lane;
  StreamClock* clock;  ///< The lane owns it.
  State state = State::alive;
};

class TimedStreams {
 public:
  std::optional<Lane> find_or_add(Profiler& profiler, const Place& place) {
    bool has_stale_context = false;
    {
      const std::lock_guard lock(lock_);
      for (const TimedStream& stream : streams_) {
        const Place& known = stream.place;
        if (known.runtime != place.runtime || known.context != place.context) continue;
        if (known.context_id != place.context_id) {
          // A context has come back at the same address, so its end was missed.
          stream.clock->note_events_gone();
          has_stale_context = true;
        } else if (stream.state == State::alive && known.stream == place.stream &&
                   known.device == place.device) {
          return stream.lane;
        }
      }
      if (!has_stale_context) return add(profiler, place);
    }
    close(false, [&](const Place& known) {
      return known.runtime == place.runtime && known.context == place.context &&
             known.context_id != place.context_id;
    });
    return find_or_add(profiler, place);
  }

  /// Reads and destroys the events of the streams that `is_meant`. A stream stays listed until that
  /// is done, so that another thread which is about to kill the same events waits for it.
  template <class IsMeant>
  void close(bool waits, IsMeant is_meant) {
    const std::vector<TimedStream> meant = listed(is_meant);
    if (waits) wait_for(meant);
    for (const TimedStream& stream : meant) close(stream);
  }

  void wait_for_all() {
    wait_for(listed([](const Place& /*place*/) { return true; }));
  }

  /// CUDA does not wait for a stream that it destroys, so nor does this.
  void note_destroyed(void* handle) {
    std::vector<TimedStream> to_close;
    {
      const std::lock_guard lock(lock_);
      std::size_t destroyed = 0;
      for (auto stream = streams_.rbegin(); stream != streams_.rend(); ++stream) {
        if (stream->place.runtime->vendor == Vendor::cuda && stream->place.stream == handle) {
          stream->clock->note_stream_gone();
          if (stream->state == State::closing) to_close.push_back(*stream);
          if (stream->state == State::alive) stream->state = State::destroyed;
        }
        if (stream->state == State::destroyed && ++destroyed > most_destroyed_streams) {
          to_close.push_back(*stream);
        }
      }
    }
    for (const TimedStream& stream : to_close) close(stream);
  }

 private:
  using State = TimedStream::State;

  template <class IsMeant>
  std::vector<TimedStream> listed(IsMeant is_meant) {
    std::vector<TimedStream> meant;
    {
      const std::lock_guard lock(lock_);
      meant = streams_;
    }
    const auto is_other = [&](const TimedStream& stream) { return !is_meant(stream.place); };
    meant.erase(std::remove_if(meant.begin(), meant.end(), is_other), meant.end());
    return meant;
  }

  static void wait_for(const std::vector<TimedStream>& streams) {
    std::vector<StreamClock*> clocks;
    clocks.reserve(streams.size());
    for (const TimedStream& stream : streams) clocks.push_back(stream.clock);
    drain(clocks);
  }

  void close(const TimedStream& stream) {
    const auto is_same = [&](const TimedStream& other) { return other.clock == stream.clock; };
    {
      const std::lock_guard lock(lock_);
      const auto found = std::find_if(streams_.begin(), streams_.end(), is_same);
      if (found == streams_.end()) return;
      found->state = State::closing;
    }
    stream.lane.close();
    const std::lock_guard lock(lock_);
    streams_.erase(std::remove_if(streams_.begin(), streams_.end(), is_same), streams_.end());
  }

  std::optional<Lane> add(Profiler& profiler, const Place& place) try {
    const auto is_alive = [](const TimedStream& stream) { return stream.state == State::alive; };
    const auto alive = std::count_if(streams_.begin(), streams_.end(), is_alive);
    if (static_cast<std::size_t>(alive) >= most_timed_streams) return std::nullopt;
    const int number = place.is_default() || place.is_per_thread() ? 0 : free_number(place);
    auto clock = std::make_unique<StreamClock>(place);
    StreamClock* const kept = clock.get();
    streams_.push_back(
        {place, number, profiler.lane(name_of(place, number), std::move(clock)), kept});
    return streams_.back().lane;
  } catch (const InputError&) {
    return std::nullopt;  // The profiler has no lane names left.
  }

  /// Numbers are used again, so streams that come and go do not make the report grow.
  int free_number(const Place& place) const noexcept {
    for (int number = 1; number <= most_named_streams; ++number) {
      const auto has_it = [&](const TimedStream& stream) {
        return stream.state == State::alive && stream.number == number &&
               stream.place.runtime == place.runtime && stream.place.device == place.device;
      };
      if (std::none_of(streams_.begin(), streams_.end(), has_it)) return number;
    }
    return 0;
  }

  static std::string name_of(const Place& place, int number) {
    std::string stream = number != 0 ? fmt::format("stream {}", number) : "other streams";
    if (place.is_default()) stream = "default stream";
    if (place.is_per_thread()) stream = "per-thread stream";
    return fmt::format("{}:{} {}", place.runtime->vendor == Vendor::cuda ? "cuda" : "hip",
                       place.device, stream);
  }

  detail::Lock lock_;  ///< It is never held across a vendor's call.
  std::vector<TimedStream> streams_;
};

detail::MadeOnce<TimedStreams> timed_streams;

TimedStreams make_timed_streams() {
  // A forked child must not touch its parent's events.
  pthread_atfork(nullptr, nullptr, [] {
    if (TimedStreams* streams = timed_streams.if_made()) detail::abandon(*streams);
  });
  return {};
}

bool is_ended_by(const Ending& ending, Word argument, const Place& place) noexcept {
  if (place.runtime->vendor != ending.vendor) return false;
  switch (ending.target) {
    case Target::stream:
      return reinterpret_cast<Word>(place.stream) == argument;
    case Target::context:
      return reinterpret_cast<Word>(place.context) == argument;
    case Target::device:
      return place.device == static_cast<int>(argument);
    case Target::current_device:
      return place.runtime->may_be_current(place);
    case Target::any_context:
      break;
  }
  return true;
}

/// A library call that ends the process may hold the driver's locks.
bool may_read_before_leaving() noexcept {
  return timed_streams.if_made() != nullptr && library_call::this_thread.outermost == nullptr &&
         may_take_locks();
}

void wait_at_exit() noexcept try {
  if (!may_read_before_leaving()) return;
  const detail::KeptCallerState kept;
  timed_streams.if_made()->wait_for_all();
} catch (const std::bad_alloc&) {
  // The report says how many calls were not read.
}

/// exit() destroys its caller's thread-local objects before it runs any handler, of which the
/// program's may release a context.
[[gnu::constructor]] void wait_when_main_thread_exits() {
  struct Watch {
    ~Watch() { wait_at_exit(); }
  };
  thread_local const Watch watch;
}

}  // namespace

void wait_before_earlier_exit_handlers() noexcept {
  static_cast<void>(std::atexit(wait_at_exit));  // If it fails, only queued calls lose their time.
}

void read_before_leaving() noexcept {
  if (!may_read_before_leaving()) return;
  const detail::KeptCallerState kept;
  read_finished_events();
}

Lane untimed_lane(Profiler& profiler, const ClockStatus& why) {
  static GrowingList<std::pair<const char*, const char*>, Lane> lanes;
  return lanes.find_or_add({why.call, why.reason}, [&] {
    const bool is_captured = why.code == ClockStatus::Code::capturing;
    return profiler.lane(is_captured ? captured_lane_name : "not timed",
                         std::make_unique<AbsentClock>(why));
  });
}

Lane lane_of(Profiler& profiler, const ProgramRuntime& runtime, void* stream) {
  Place place{&runtime, stream};
  const ClockStatus status = runtime.locate(place);
  if (!status.ok()) return untimed_lane(profiler, status);
  const std::optional<Lane> lane =
      timed_streams.get(make_timed_streams).find_or_add(profiler, place);
  return lane ? *lane
              : untimed_lane(profiler, {ClockStatus::Code::declined, "",
                                        "the program had too many streams at once"});
}

void prepare_for(const Ending& ending, Word argument) noexcept try {
  TimedStreams* const streams = timed_streams.if_made();
  if (streams == nullptr) return;
  // A signal handler has interrupted laptime, so no lock can be taken.
  if (detail::is_reentered()) return StreamClock::note_all_events_gone();
  if (ending.vendor == Vendor::cuda && ending.target == Target::stream) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return streams->note_destroyed(reinterpret_cast<void*>(argument));
  }
  streams->close(ending.is_certain,
                 [&](const Place& place) { return is_ended_by(ending, argument, place); });
} catch (const std::bad_alloc&) {
  StreamClock::note_all_events_gone();
}

}  // namespace laptime::attach::gpu
