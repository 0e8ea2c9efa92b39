#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ostream>
#include <set>

#include "formats/formats.hpp"
#include "formats/json.hpp"
#include "model/text.hpp"

// The Chrome trace event format: an executor is a process, a host thread or a stream a thread.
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

class TraceWriter {
 public:
  TraceWriter(std::ostream& out, std::int64_t origin_ns) : out_(out), origin_ns_(origin_ns) {}

  void write(const ExecutorProfile& executor) {
    ++process_;
    lanes_.clear();
    last_starts_.clear();
    names_.clear();
    const Timeline& timeline = executor.timeline;
    for (const std::string& name : timeline.names) names_.push_back(json_string(name));
    event(R"("ph":"M","name":"process_name","tid":0,"args":{{"name":{}}})",
          json_string(fmt::format("{} (rank {})", executor.label, executor.rank)));
    for (const Timeline::Span& span : timeline.spans) write_span(span, executor);
    for (const Timeline::Mark& mark : timeline.marks) {
      const std::size_t host = lane(Lane::host, mark.thread);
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
  enum class Lane { host, stream, stream_of_thread, activity };

  /// When a span began, and the slightly later time that it may be drawn from, in microseconds.
  struct Start {
    double measured = -1;
    double drawn = -1;
  };

  static constexpr double step_us = 1.0 / 1024;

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

  Start next_start(std::size_t lane, std::int64_t ns, const Start& launch) {
    Start& last = last_starts_[lane];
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

  std::size_t lane(Lane kind, std::uint32_t number, std::size_t overlap = 0) {
    const auto [known, is_new] = lanes_.try_emplace({kind, number, overlap}, lanes_.size() + 1);
    if (is_new) {
      const std::string name = kind == Lane::host     ? fmt::format("host thread {}", number)
                               : kind == Lane::stream ? "stream"
                               : kind == Lane::stream_of_thread
                                   ? fmt::format("stream, from thread {}", number)
                                   : fmt::format("activity on stream {}", number);
      event(R"("ph":"M","name":"thread_name","tid":{},"args":{{"name":"{}"}})", known->second,
            name);
    }
    return known->second;
  }

  void slice(const char* category, std::uint32_t name, std::size_t lane, double begin,
             std::int64_t end_ns) {
    event(R"("ph":"X","cat":"{}","name":{},"tid":{},"ts":{},"dur":{})", category, names_[name],
          lane, begin, std::max(at(end_ns) - begin, 0.0));
  }

  void write_span(const Timeline::Span& span, const ExecutorProfile& executor) {
    const std::size_t host = lane(Lane::host, span.thread);
    const Start launch = next_start(host, span.host_begin_ns, {});
    slice("region", span.name, host, launch.drawn, span.host_end_ns);
    if (!span.on_device()) return;
    // Spans of several threads need not nest, so they cannot share a lane.
    const bool by_thread = executor.shared_stream || executor.timeline.stream_per_thread;
    const std::size_t stream =
        by_thread ? lane(Lane::stream_of_thread, span.thread) : lane(Lane::stream, 0);
    const Start execution = next_start(stream, span.device_begin_ns, launch);
    // An arrow attaches only to slices of its own category.
    event(R"("ph":"s","cat":"region","name":"launch","id":{},"tid":{},"ts":{})", ++arrows_, host,
          launch.drawn);
    slice("region", span.name, stream, execution.drawn, span.device_end_ns);
    event(R"("ph":"f","bp":"e","cat":"region","name":"launch","id":{},"tid":{},"ts":{})", arrows_,
          stream, execution.drawn);
  }

  /// A graph's kernels overlap on one stream; each takes the first lane that is free.
  void write_activity(std::vector<Timeline::DeviceWork> activity) {
    std::sort(activity.begin(), activity.end(),
              [](const auto& left, const auto& right) { return left.begin_ns < right.begin_ns; });
    constexpr std::size_t most_lanes = 256;
    std::map<std::uint32_t, std::vector<std::int64_t>> busy_until;
    for (const Timeline::DeviceWork& work : activity) {
      std::vector<std::int64_t>& ends = busy_until[work.stream];
      std::size_t free = 0;
      while (free < std::min(ends.size(), most_lanes) && ends[free] > work.begin_ns) ++free;
      ends.resize(std::max(ends.size(), free + 1));
      ends[free] = work.end_ns;
      slice("activity", work.name, lane(Lane::activity, work.stream, free), at(work.begin_ns),
            work.end_ns);
    }
  }

  std::ostream& out_;
  std::int64_t origin_ns_;
  fmt::memory_buffer buffer_;
  bool is_first_ = true;
  std::size_t process_ = 0;
  std::uint64_t arrows_ = 0;
  std::vector<std::string> names_;
  std::map<std::tuple<Lane, std::uint32_t, std::size_t>, std::size_t> lanes_;
  std::map<std::size_t, Start> last_starts_;  ///< By lane.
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
  out << R"(},"traceEvents":[)";
  TraceWriter writer(out, earliest_time(profile));
  for (const ExecutorProfile& executor : profile.executors) writer.write(executor);
  writer.flush();
  out << "\n]}\n";
}

}  // namespace laptime::detail
