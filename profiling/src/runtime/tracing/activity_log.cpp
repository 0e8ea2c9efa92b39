#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <laptime/profiling/profiler.hpp>

#include "engine/host_clock.hpp"
#include "model/activity/attribution.hpp"
#include "runtime/tracing/activity_log.hpp"
#include "runtime/tracing/running_logs.hpp"

namespace laptime::detail {
namespace {

constexpr std::size_t map_entry_bytes = 48;

std::int64_t timeline_now() noexcept { return host_clock::to_unix_ns(host_clock::now()); }

/// Of two records that start together, the one around the other comes first.
bool precedes(const ActivityRecord& left, const ActivityRecord& right) {
  return left.start_ns != right.start_ns ? left.start_ns < right.start_ns
                                         : left.end_ns > right.end_ns;
}

/// The driver's calls that serve a hidden one are hidden too. The records must be in order.
void hide_inner_calls(std::deque<ActivityRecord>& records) {
  std::unordered_map<std::uint32_t, std::int64_t> hidden_until_ns;  // By thread.
  for (ActivityRecord& call : records) {
    if (section_of(call.kind) != ActivitySection::host) continue;
    std::int64_t& until_ns = hidden_until_ns.try_emplace(call.thread, call.start_ns).first->second;
    call.housekeeping |= call.start_ns < until_ns;
    if (call.housekeeping) until_ns = std::max(until_ns, call.end_ns);
  }
}

/// Moves into `activity` the records that belong to its time, and that its options ask for. Gives
/// the calls of that time, hidden ones included, since those launch work too.
Launches take_records(std::deque<ActivityRecord>& records, Activity& activity) {
  const auto is_in_time = [end_ns = activity.duration_ns](const ActivityRecord& record) {
    return record.end_ns >= 0 && record.start_ns <= end_ns;
  };
  Launches launches;
  for (const ActivityRecord& record : records) {
    const bool is_call = section_of(record.kind) == ActivitySection::host;
    if (is_call && is_in_time(record)) launches.note_call(record);
  }
  activity.records.reserve(records.size());  // Growing would hold them twice.
  for (; !records.empty(); records.pop_front()) {
    ActivityRecord& record = records.front();
    const bool is_device_work = section_of(record.kind) == ActivitySection::device;
    // Device times are only interpolated onto the host's clock, so the call decides where it can.
    if (!is_in_time(record) && !(is_device_work && launches.find(record.id) != nullptr)) continue;
    if (record.housekeeping && !activity.options.raw) continue;
    if (is_device_work) activity.duration_ns = std::max(activity.duration_ns, record.end_ns);
    activity.records.push_back(std::move(record));
  }
  return launches;
}

/// The vendor's IDs count every call of the process.
void number_from_one(std::vector<ActivityRecord>& records) {
  std::unordered_map<std::uint32_t, std::uint32_t> numbers;
  for (const ActivitySection section : {ActivitySection::host, ActivitySection::device}) {
    for (ActivityRecord& record : records) {
      if (section_of(record.kind) != section) continue;
      const auto next = static_cast<std::uint32_t>(numbers.size() + 1);
      record.id = numbers.try_emplace(record.id, next).first->second;
    }
  }
}

}  // namespace

ActivityLog::~ActivityLog() { running_logs::remove(*this); }

ActivityLog::Anchor ActivityLog::read_anchor() const noexcept { return {now(), timeline_now()}; }

void ActivityLog::begin(Clock clock) {
  clock_ = clock != nullptr ? clock : timeline_now;
  // The first reading calibrates the clock, and the first log to run looks for other listeners.
  host_clock::start();
  timeline_now();
  {
    const std::lock_guard lock(lock_);
    records_.clear();
    open_ranges_.clear();
    late_ends_.clear();
    bytes_ = dropped_ = incomplete_ = 0;
  }
  running_logs::add(*this);
  begin_ = read_anchor();
}

void ActivityLog::end() noexcept {
  running_logs::remove(*this);
  end_ = read_anchor();
  // The host's clock stands in for one that can no longer be read.
  if (end_.own_ns == 0) end_.own_ns = begin_.own_ns + (end_.timeline_ns - begin_.timeline_ns);
}

bool ActivityLog::take_room(std::size_t bytes) noexcept {
  if (bytes > options_.memory_limit - bytes_) {
    ++dropped_;
    return false;
  }
  bytes_ += bytes;
  return true;
}

ActivityRecord* ActivityLog::keep(ActivityRecord&& record, std::size_t extra_bytes) noexcept {
  if (record.start_ns <= 0 || record.end_ns < record.start_ns) {
    ++incomplete_;
    return nullptr;
  }
  if (!take_room(sizeof record + record.name.size() + extra_bytes)) return nullptr;
  try {
    return &records_.emplace_back(std::move(record));
  } catch (const std::bad_alloc&) {
    ++dropped_;
    return nullptr;
  }
}

void ActivityLog::add(ActivityRecord record) noexcept {
  const std::lock_guard lock(lock_);
  keep(std::move(record), 0);
}

bool ActivityLog::open_range(std::uint64_t key, ActivityRecord range) noexcept {
  const std::lock_guard lock(lock_);
  ActivityRecord* kept = keep(std::move(range), map_entry_bytes);
  if (kept == nullptr) return false;
  try {
    open_ranges_[key] = kept;
    return true;
  } catch (const std::bad_alloc&) {
    records_.pop_back();
    ++dropped_;
    return false;
  }
}

void ActivityLog::close_range(std::uint64_t key, std::int64_t end_ns) noexcept {
  const std::lock_guard lock(lock_);
  const auto open = open_ranges_.find(key);
  if (open == open_ranges_.end() || end_ns <= 0) return;
  open->second->end_ns = std::max(end_ns, open->second->start_ns);
  open_ranges_.erase(open);
}

void ActivityLog::close_range_later(std::uint64_t key, std::int64_t end_ns) noexcept {
  const std::lock_guard lock(lock_);
  try {
    if (take_room(sizeof key + sizeof end_ns)) late_ends_.emplace_back(key, end_ns);
  } catch (const std::bad_alloc&) {
    ++dropped_;
  }
}

void ActivityLog::count_lost(std::uint64_t dropped, std::uint64_t incomplete) noexcept {
  const std::lock_guard lock(lock_);
  dropped_ += dropped;
  incomplete_ += incomplete;
}

bool ActivityLog::is_half_full() noexcept {
  const std::lock_guard lock(lock_);
  return bytes_ >= options_.memory_limit / 2 || dropped_ > 0;
}

Activity ActivityLog::finish() {
  for (const auto& [key, end_ns] : late_ends_) close_range(key, end_ns);
  const std::lock_guard lock(lock_);
  Activity activity;
  activity.options = options_;
  activity.duration_ns = std::max<std::int64_t>(end_.own_ns - begin_.own_ns, 0);
  activity.dropped = dropped_;
  activity.incomplete = incomplete_;
  for (const auto& [key, range] : open_ranges_) {
    range->end_ns = std::max(range->start_ns, end_.own_ns);
  }
  if (!open_ranges_.empty()) {
    activity.warnings.push_back(fmt::format(
        "Ranges that were still open, and are cut at the trace's end: {}.", open_ranges_.size()));
  }
  open_ranges_.clear();

  for (ActivityRecord& record : records_) {
    record.start_ns -= begin_.own_ns;
    record.end_ns -= begin_.own_ns;
  }
  std::stable_sort(records_.begin(), records_.end(), precedes);
  hide_inner_calls(records_);
  const Launches launches = take_records(records_, activity);
  attribute_device_work(activity, launches);
  if (!options_.raw) number_from_one(activity.records);
  return activity;
}

void ActivityLog::add_to_timeline(const Activity& activity, Profiler& profiler) const {
  // The two clocks differ in origin and a little in rate, so both ends of the trace are matched.
  const auto own_span = static_cast<double>(end_.own_ns - begin_.own_ns);
  const double rate =
      own_span > 0 ? static_cast<double>(end_.timeline_ns - begin_.timeline_ns) / own_span : 1;
  for (const ActivityRecord& work : activity.records) {
    if (section_of(work.kind) != ActivitySection::device) continue;
    const std::int64_t start_ns =
        begin_.timeline_ns + std::llround(rate * static_cast<double>(work.start_ns));
    profiler.add_to_timeline(work.name, work.stream, start_ns,
                             start_ns + (work.end_ns - work.start_ns));
  }
}

}  // namespace laptime::detail
