#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ostream>
#include <set>

#include "formats/formats.hpp"
#include "formats/json.hpp"
#include "model/text.hpp"

// The Chrome trace event format: an executor is a process, and each host thread, stream or lane
// is a thread, here called a track.
namespace laptime::detail {
namespace {

std::int64_t earliest_time(const Profile& profile) {
  std::int64_t earliest = std::numeric_limits<std::int64_t>::max();
  for (const ExecutorProfile& executor : profile.executors) {
    const Timeline& timeline = executor.timeline;
    for (const auto& span : timeline.spans) earliest = std::min(earliest, span.host_begin_ns);
    for (const auto& mark : timeline.marks) earliest = std::min(earliest, mark.time_ns);
    for (const auto& work : timeline.activity) earliest = std::min(earliest, work.begin_ns);
  }
  return earliest;
}

/// By Timeline::Span::lane, whether more than one thread has a device span on the lane.
std::vector<bool> lanes_with_several_threads(const Timeline& timeline) {
  std::vector<std::optional<std::uint32_t>> last_thread(timeline.lanes.size() + 1);
  std::vector<bool> several(last_thread.size());
  for (const Timeline::Span& span : timeline.spans) {
    if (!span.on_device()) continue;
    if (last_thread[span.lane].value_or(span.thread) != span.thread) several[span.lane] = true;
    last_thread[span.lane] = span.thread;
  }
  return several;
}

class TraceWriter {
 public:
  TraceWriter(std::ostream& out, std::int64_t origin_ns) : out_(out), origin_ns_(origin_ns) {}

  void write(const ExecutorProfile& executor) {
    ++process_;
    tracks_.clear();
    last_starts_.clear();
    open_slices_.clear();
    names_.clear();
    const Timeline& timeline = executor.timeline;
    for (const std::string& name : timeline.names) names_.push_back(json_string(name));
    lanes_ = &timeline.lanes;
    lane_has_threads_ = lanes_with_several_threads(timeline);
    event(R"("ph":"M","name":"process_name","tid":0,"args":{{"name":{}}})",
          json_string(fmt::format("{} (rank {})", executor.label, executor.rank)));
    for (const Timeline::Span& span : timeline.spans) write_span(span, executor);
    for (const Timeline::Mark& mark : timeline.marks) {
      const std::size_t host = track(Track::host, mark.thread);
      // The format also has "i" for an instant, but Chrome's DevTools know only "I".
      event(R"("ph":"I","s":"t","cat":"mark","name":{},"tid":{},"ts":{})", names_[mark.name], host,
            at(mark.time_ns));
    }
    write_activity(timeline.activity);
  }

  void flush() {
    out_.write(buffer_.data(), static_cast<std::streamsize>(buffer_.size()));
    buffer_.clear();
  }

 private:
  enum class Track { host, stream, stream_of_thread, lane, lane_of_thread, activity };

  /// When a span began, and the slightly later time that it may be drawn from, in microseconds.
  struct Start {
    double measured = -1;
    double drawn = -1;
  };

  /// When a slice ended, and the slightly earlier time that it may be drawn to.
  struct End {
    std::int64_t measured_ns;
    double drawn;
  };

  static constexpr double step_us = 1.0 / 1024;
  static constexpr std::size_t most_tracks = 256;  ///< Of one name.

  /// Trace viewers add a start and a duration as doubles, and drop a child that rounding makes end
  /// after its parent. So times are given as multiples of 1/1024 us, which add exactly.
  double at(std::int64_t ns) const {
    return std::round(static_cast<double>(std::max<std::int64_t>(ns - origin_ns_, 0)) * 1.024) *
           step_us;
  }

  /// Trace viewers attach an arrow to the slice that starts at the arrow's time. To keep that
  /// unambiguous, a start that ties with the one before it is drawn one step later.
  static Start after(const Start& earlier, Start start) {
    if (start.measured >= earlier.measured) {
      start.drawn = std::max(start.drawn, earlier.drawn + step_us);
    }
    return start;
  }

  Start next_start(std::size_t track, std::int64_t ns, const Start& launch) {
    Start& last = last_starts_[track];
    last = after(launch, after(last, {at(ns), at(ns)}));
    return last;
  }

  template <class... Values>
  void event(fmt::format_string<Values...> members, Values&&... values) {
    fmt::format_to(fmt::appender(buffer_), "{}\n{{\"pid\":{},", is_first_ ? "" : ",", process_);
    fmt::format_to(fmt::appender(buffer_), members, std::forward<Values>(values)...);
    buffer_.push_back('}');
    is_first_ = false;
    if (buffer_.size() > (1 << 16)) flush();
  }

  /// Perfetto rounds a start and a duration to nanoseconds separately, and drops a child that then
  /// outlives its parent. So a child is drawn to end at least 3 ns before its parent does.
  double nested_end(std::size_t track, std::int64_t begin_ns, std::int64_t end_ns) {
    constexpr double margin_us = 4 * step_us;
    std::vector<End>& open = open_slices_[track];
    while (!open.empty() &&
           (open.back().measured_ns <= begin_ns || open.back().measured_ns < end_ns)) {
      open.pop_back();
    }
    const double drawn =
        open.empty() ? at(end_ns) : std::min(at(end_ns), open.back().drawn - margin_us);
    open.push_back({end_ns, drawn});
    return drawn;
  }

  std::string track_name(Track kind, std::uint32_t number, std::size_t lane) const {
    switch (kind) {
      case Track::host:
        return fmt::format("host thread {}", number);
      case Track::stream:
        return "stream";
      case Track::stream_of_thread:
        return fmt::format("stream, from thread {}", number);
      case Track::lane:
        return "lane " + (*lanes_)[lane];
      case Track::lane_of_thread:
        return fmt::format("lane {}, from thread {}", (*lanes_)[lane], number);
      case Track::activity:
        break;
    }
    return fmt::format("activity on stream {}", number);
  }

  /// `number` is that of a thread or a stream, and `lane` the index of a lane. `copy` tells apart
  /// the tracks of one name over which overlapping slices are spread.
  std::size_t track(Track kind, std::uint32_t number, std::size_t lane = 0, std::size_t copy = 0) {
    const auto [known, is_new] =
        tracks_.try_emplace({kind, number, lane, copy}, tracks_.size() + 1);
    if (is_new) {
      event(R"("ph":"M","name":"thread_name","tid":{},"args":{{"name":{}}})", known->second,
            json_string(track_name(kind, number, lane)));
    }
    return known->second;
  }

  /// Whether a device span lies after or inside each of the slices that the track already has.
  bool nests_on(std::size_t track, const Timeline::Span& span) {
    const std::vector<End>& open = open_slices_[track];
    const auto around = std::find_if(open.rbegin(), open.rend(), [&](const End& end) {
      return end.measured_ns > span.device_begin_ns;
    });
    return at(span.device_begin_ns) >= last_starts_[track].measured &&
           (around == open.rend() || around->measured_ns >= span.device_end_ns);
  }

  /// Several streams may share a lane's name, and viewers drop slices that overlap without nesting.
  /// So each span takes the first of the lane's tracks on which it nests.
  std::size_t lane_track(const Timeline::Span& span) {
    const bool by_thread = lane_has_threads_[span.lane];
    for (std::size_t copy = 0;; ++copy) {
      const std::size_t candidate = track(by_thread ? Track::lane_of_thread : Track::lane,
                                          by_thread ? span.thread : 0, span.lane - 1, copy);
      if (copy == most_tracks || nests_on(candidate, span)) return candidate;
    }
  }

  /// Spans of several threads need not nest, so they cannot share a track.
  std::size_t device_track(const Timeline::Span& span, const ExecutorProfile& executor) {
    if (span.lane != 0) return lane_track(span);
    const bool by_thread = executor.shared_stream || executor.timeline.stream_per_thread;
    return by_thread ? track(Track::stream_of_thread, span.thread) : track(Track::stream, 0);
  }

  void slice(const char* category, std::uint32_t name, std::size_t track, double begin,
             double end) {
    event(R"("ph":"X","cat":"{}","name":{},"tid":{},"ts":{},"dur":{})", category, names_[name],
          track, begin, std::max(end - begin, 0.0));
  }

  void write_span(const Timeline::Span& span, const ExecutorProfile& executor) {
    const std::size_t host = track(Track::host, span.thread);
    const Start launch = next_start(host, span.host_begin_ns, {});
    slice("region", span.name, host, launch.drawn,
          nested_end(host, span.host_begin_ns, span.host_end_ns));
    if (!span.on_device()) return;
    const std::size_t stream = device_track(span, executor);
    const Start execution = next_start(stream, span.device_begin_ns, launch);
    // An arrow attaches only to slices of its own category.
    event(R"("ph":"s","cat":"region","name":"launch","id":{},"tid":{},"ts":{})", ++arrows_, host,
          launch.drawn);
    slice("region", span.name, stream, execution.drawn,
          nested_end(stream, span.device_begin_ns, span.device_end_ns));
    event(R"("ph":"f","bp":"e","cat":"region","name":"launch","id":{},"tid":{},"ts":{})", arrows_,
          stream, execution.drawn);
  }

  /// A graph's kernels overlap on one stream; each takes the first track that is free.
  void write_activity(std::vector<Timeline::DeviceWork> activity) {
    std::sort(activity.begin(), activity.end(),
              [](const auto& left, const auto& right) { return left.begin_ns < right.begin_ns; });
    std::map<std::uint32_t, std::vector<std::int64_t>> busy_until;
    for (const Timeline::DeviceWork& work : activity) {
      std::vector<std::int64_t>& ends = busy_until[work.stream];
      std::size_t free = 0;
      while (free < std::min(ends.size(), most_tracks) && ends[free] > work.begin_ns) ++free;
      ends.resize(std::max(ends.size(), free + 1));
      ends[free] = work.end_ns;
      slice("activity", work.name, track(Track::activity, work.stream, 0, free), at(work.begin_ns),
            at(work.end_ns));
    }
  }

  std::ostream& out_;
  std::int64_t origin_ns_;
  fmt::memory_buffer buffer_;
  bool is_first_ = true;
  std::size_t process_ = 0;
  std::uint64_t arrows_ = 0;
  std::vector<std::string> names_;
  std::map<std::tuple<Track, std::uint32_t, std::size_t, std::size_t>, std::size_t> tracks_;
  std::map<std::size_t, Start> last_starts_;             ///< By track.
  std::map<std::size_t, std::vector<End>> open_slices_;  ///< By track, outermost first.
  const std::vector<std::string>* lanes_ = nullptr;
  std::vector<bool> lane_has_threads_;
};

/// The executors of one process share a run, which is listed once.
std::string listed_runs(const Profile& profile) {
  std::string list;
  std::set<std::string> listed;
  for (const ExecutorProfile& executor : profile.executors) {
    if (!executor.run) continue;
    const std::string run =
        fmt::format(R"({{"rank":{},"hostname":{},{}}})", executor.rank,
                    json_string(executor.hostname), json_members(*executor.run));
    if (listed.insert(run).second) list.append(list.empty() ? "" : ",").append(run);
  }
  return list;
}

/// Counters and spans have no place in time, so the metadata lists their totals.
void write_totals_metadata(std::ostream& out, const Profile& profile) {
  std::vector<std::string> counters;
  std::vector<std::string> spans;
  for (const ExecutorProfile& executor : profile.executors) {
    const std::string owner =
        fmt::format(R"("executor":{},"rank":{})", json_string(executor.label), executor.rank);
    std::map<std::string, double> totals;
    for (const Region& region : executor.regions) {
      for (const auto& [name, amount] : region.counters) totals[name] += amount;
    }
    if (!totals.empty()) {
      counters.push_back(fmt::format(R"({{{},"totals":{}}})", owner, json_object(totals)));
    }
    for (const Region& span : executor.spans) {
      spans.push_back(fmt::format(R"({{{},"name":{},"calls":{},"open_calls":{},"total_ms":{}}})",
                                  owner, json_string(span.name), span.calls, span.open_calls,
                                  span.host.total_ms));
    }
  }
  if (!counters.empty()) out << fmt::format(R"(,"counters":[{}])", fmt::join(counters, ","));
  if (!spans.empty()) out << fmt::format(R"(,"spans":[{}])", fmt::join(spans, ","));
}

}  // namespace

void write_trace(std::ostream& out, const Profile& profile) {
  std::string notes;
  for (const ExecutorProfile& executor : profile.executors) {
    std::vector<std::string> warnings = executor.warnings;
    if (executor.timeline.empty()) warnings.emplace_back("No timeline was recorded.");
    for (const std::string& warning : warnings) {
      notes += (notes.empty() ? "" : ",") + json_string(executor.label + ": " + warning);
    }
  }
  out << R"({"displayTimeUnit":"ns","otherData":{"warnings":[)" << notes << ']';
  const std::string runs = listed_runs(profile);
  if (!runs.empty()) out << R"(,"runs":[)" << runs << ']';
  write_totals_metadata(out, profile);
  out << R"(},"traceEvents":[)";
  TraceWriter writer(out, earliest_time(profile));
  for (const ExecutorProfile& executor : profile.executors) writer.write(executor);
  writer.flush();
  out << "\n]}\n";
}

}  // namespace laptime::detail
