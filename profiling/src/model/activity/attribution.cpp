#include "model/activity/attribution.hpp"

#include <limits>
#include <map>
#include <unordered_map>
#include <utility>

#include "model/intervals.hpp"

namespace laptime::detail {
namespace {

struct LaunchedWork {
  std::int64_t time_ns;
  ActivityRecord* work;
};

/// The launches of one thread, stream or device, in the order of their calls.
class LaunchQueue {
 public:
  void add(const LaunchedWork& launch) {
    launches_.push_back(launch);
    done_ns_.push_back(std::max(done_ns_.back(), launch.work->end_ns));
  }

  const LaunchedWork& operator[](std::size_t index) const { return launches_[index]; }

  std::size_t count_before(std::int64_t time_ns) const {
    const auto is_before = [&](const LaunchedWork& launch) { return launch.time_ns < time_ns; };
    return static_cast<std::size_t>(
        std::partition_point(launches_.begin(), launches_.end(), is_before) - launches_.begin());
  }

  /// When all that was launched before `time_ns` is done, and no earlier than that.
  std::int64_t drained_ns(std::int64_t time_ns) const {
    return std::max(time_ns, done_ns_[count_before(time_ns)]);
  }

 private:
  std::vector<LaunchedWork> launches_;
  /// Entry n says when the first n launches are done.
  std::vector<std::int64_t> done_ns_{std::numeric_limits<std::int64_t>::min()};
};

struct LaunchQueues {
  std::unordered_map<std::uint32_t, LaunchQueue> threads;
  std::map<std::uint32_t, LaunchQueue> devices;
  std::map<std::pair<std::uint32_t, std::uint32_t>, LaunchQueue> streams;

  LaunchQueue& stream_of(const ActivityRecord& work) { return streams[{work.device, work.stream}]; }
};

LaunchQueues queue_launches(Activity& activity, const Launches& launches) {
  std::vector<LaunchedWork> in_order;
  for (ActivityRecord& work : activity.records) {
    if (section_of(work.kind) != ActivitySection::device) continue;
    if (const LaunchCall* const launch = launches.find(work.id)) {
      work.thread = launch->thread;
      in_order.push_back({launch->middle_ns, &work});
    } else {
      ++activity.unattributed;
    }
  }
  std::sort(in_order.begin(), in_order.end(),
            [](const auto& left, const auto& right) { return left.time_ns < right.time_ns; });
  LaunchQueues queues;
  for (const LaunchedWork& launch : in_order) {
    queues.threads[launch.work->thread].add(launch);
    queues.devices[launch.work->device].add(launch);
    queues.stream_of(*launch.work).add(launch);
  }
  return queues;
}

/// When the stream of `launch` reached `range`. As for a pair of events, waiting behind earlier
/// work, of whichever thread, is no part of the span.
std::int64_t reached_ns(const ActivityRecord& range, const LaunchedWork& launch,
                        LaunchQueues& queues) {
  const ActivityRecord& work = *launch.work;
  // A stream may wait for another, as all blocking streams do for the default one, but no record
  // says so. It shows as queued work that started only once the device had nothing else to do.
  const std::int64_t drained_ns = queues.devices[work.device].drained_ns(range.start_ns);
  if (launch.time_ns < drained_ns && drained_ns <= work.start_ns) return drained_ns;
  return queues.stream_of(work).drained_ns(range.start_ns);
}

/// Spans and the work in them, in any order. Overlap counts once.
class LoadTally {
 public:
  void add_span(std::int64_t begin_ns, std::int64_t end_ns) {
    spans_.emplace_back(begin_ns, end_ns);
  }
  void add_work(const ActivityRecord& work) { work_.push_back(&work); }

  /// Leaves the tally empty.
  RangeLoad take() {
    std::sort(spans_.begin(), spans_.end());
    std::sort(work_.begin(), work_.end(),
              [](const auto* left, const auto* right) { return left->start_ns < right->start_ns; });
    IntervalUnion span;
    for (const auto& [begin_ns, end_ns] : spans_) span.add(begin_ns, end_ns);
    IntervalUnion kernels;
    IntervalUnion busy;
    std::uint64_t count = 0;
    for (const ActivityRecord* work : work_) {
      busy.add(work->start_ns, work->end_ns);
      if (work->kind != ActivityKind::kernel) continue;
      kernels.add(work->start_ns, work->end_ns);
      ++count;
    }
    spans_.clear();
    work_.clear();
    return {count, kernels.covered_ns(), busy.covered_ns(), span.covered_ns()};
  }

 private:
  std::vector<std::pair<std::int64_t, std::int64_t>> spans_;
  std::vector<const ActivityRecord*> work_;
};

/// Sets the load of each range, and gives that of them all. They come in order of their start.
RangeLoad measure_loads(const std::vector<ActivityRecord*>& ranges, LaunchQueues& queues) {
  LoadTally all;
  LoadTally one;
  std::unordered_map<std::uint32_t, std::size_t> counted_by_thread;  // Ranges may nest.
  std::vector<const LaunchQueue*> streams_seen;
  for (ActivityRecord* range : ranges) {
    const LaunchQueue& thread = queues.threads[range->thread];
    const std::size_t first = thread.count_before(range->start_ns);
    const std::size_t last = thread.count_before(range->end_ns + 1);
    std::size_t& counted = counted_by_thread[range->thread];
    // A range that launches nothing has no stream, so all work of its thread is used instead.
    std::int64_t begin_ns = first == last ? thread.drained_ns(range->start_ns)
                                          : std::numeric_limits<std::int64_t>::max();
    std::int64_t end_ns = range->end_ns;
    streams_seen.clear();
    for (std::size_t index = first; index < last; ++index) {
      const ActivityRecord& work = *thread[index].work;
      const LaunchQueue* stream = &queues.stream_of(work);
      if (std::find(streams_seen.begin(), streams_seen.end(), stream) == streams_seen.end()) {
        streams_seen.push_back(stream);
        begin_ns = std::min(begin_ns, reached_ns(*range, thread[index], queues));
      }
      begin_ns = std::min(begin_ns, work.start_ns);
      end_ns = std::max(end_ns, work.end_ns);
      one.add_work(work);
      if (index >= counted) all.add_work(work);
    }
    counted = std::max(counted, last);
    one.add_span(begin_ns, end_ns);
    all.add_span(begin_ns, end_ns);
    range->load = one.take();
  }
  return all.take();
}

}  // namespace

void attribute_device_work(Activity& activity, const Launches& launches) {
  LaunchQueues queues = queue_launches(activity, launches);
  if (queues.threads.empty()) return;
  std::map<std::string_view, std::vector<ActivityRecord*>> ranges_by_name;
  for (std::size_t index = 0; index < activity.records.size(); ++index) {
    ActivityRecord& range = activity.records[index];
    if (range.kind != ActivityKind::range) continue;
    ranges_by_name[range.name].push_back(&range);
    if (range.from_nvtx) continue;
    // Inner ranges come later, so they overwrite what the ranges around them have set.
    const LaunchQueue& thread = queues.threads[range.thread];
    const std::size_t last = thread.count_before(range.end_ns + 1);
    for (std::size_t at = thread.count_before(range.start_ns); at < last; ++at) {
      thread[at].work->region = static_cast<std::uint32_t>(index);
    }
  }
  for (const auto& [name, ranges] : ranges_by_name) {
    activity.range_loads.emplace(name, measure_loads(ranges, queues));
  }
}

}  // namespace laptime::detail
