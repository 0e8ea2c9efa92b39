#include "engine/history_store.hpp"

#include <utility>

#include "engine/lock.hpp"

namespace laptime::detail {
namespace {

constexpr std::size_t block_size = History::most_intervals;

double ms_per_tick() noexcept { return 1e-6 * host_clock::nanoseconds_per_tick(); }

}  // namespace

void HistoryStore::keep_spare_blocks() {
  const std::size_t wanted = intervals_.size() + 64 * block_size;
  if (intervals_.capacity() < wanted) intervals_.reserve(2 * wanted);
}

std::uint64_t HistoryStore::ms_at(Ticks time) const noexcept {
  // Signed, since a run can have begun before a simulated clock's zero.
  const auto since = static_cast<std::int64_t>(time - origin_);
  return since > 0 ? static_cast<std::uint64_t>(static_cast<double>(since) * ms_per_tick()) : 0;
}

HistoryStore::Interval& HistoryStore::interval_at(std::uint32_t& block, std::uint64_t index) {
  if (block == 0) {
    const std::size_t start = std::max<std::size_t>(intervals_.size(), 1);
    intervals_.resize(start + block_size);
    block = static_cast<std::uint32_t>(start);
  }
  return intervals_[block + index];
}

/// Calls that sampling skipped are taken to be like the timed ones of their interval.
HistoryStore::Interval HistoryStore::current(const HistoryCursor& cursor, std::uint64_t calls,
                                             const DurationSums& host) noexcept {
  const std::uint64_t all = calls - cursor.calls_before;
  const std::uint64_t timed = std::max<std::uint64_t>(host.count - cursor.timed_before, 1);
  return {all, static_cast<double>(host.total - cursor.total_before) * static_cast<double>(all) /
                   static_cast<double>(timed)};
}

void HistoryStore::double_width(HistoryCursor& cursor) noexcept {
  const std::uint64_t starts_on_odd = (cursor.first_ms >> cursor.width_bits) % 2;
  for (const std::uint32_t block : {cursor.host_block, cursor.device_block}) {
    for (std::size_t index = 1; block != 0 && index < block_size; ++index) {
      const Interval moved = std::exchange(intervals_[block + index], {});
      intervals_[block + (index + starts_on_odd) / 2].add(moved);
    }
  }
  ++cursor.width_bits;
}

Ticks HistoryStore::advance(HistoryCursor& cursor, Ticks now, std::uint64_t calls,
                            const DurationSums& host, std::size_t regions) {
  const Reshaping reshaping;
  const std::uint64_t now_ms = std::max(ms_at(now), cursor.current_ms);
  if (cursor.has_begun) {
    interval_at(cursor.host_block, cursor.index_of(cursor.current_ms))
        .add(current(cursor, calls, host));
    while (cursor.index_of(now_ms) >= block_size) double_width(cursor);
    cursor.calls_before = calls;
    cursor.timed_before = host.count;
    cursor.total_before = host.total;
  } else {
    cursor.first_ms = now_ms;
    cursor.has_begun = true;
  }
  // Each region pays for a new interval with a few cache misses. Many regions therefore get longer
  // intervals, which keeps that to about 1% of the time.
  constexpr std::size_t regions_per_ms = 32;
  while ((regions_per_ms << cursor.width_bits) < regions) double_width(cursor);
  cursor.current_ms = now_ms;
  const std::uint64_t end_ms = ((now_ms >> cursor.width_bits) + 1) << cursor.width_bits;
  return origin_ + static_cast<Ticks>(static_cast<double>(end_ms) / ms_per_tick());
}

void HistoryStore::add_device_span(HistoryCursor& cursor, Ticks host_end,
                                   std::uint64_t duration_ns) {
  const Reshaping reshaping;
  const std::uint64_t ms = std::clamp(ms_at(host_end), cursor.first_ms, cursor.current_ms);
  interval_at(cursor.device_block, cursor.index_of(ms)).add({1, static_cast<double>(duration_ns)});
}

History HistoryStore::read(const HistoryCursor& cursor, std::uint64_t calls,
                           const DurationSums& host) const {
  History history;
  if (!cursor.has_begun) return history;
  history.interval_ms = static_cast<double>(std::uint64_t{1} << cursor.width_bits);
  history.begin_ms = static_cast<double>(cursor.first_ms >> cursor.width_bits << cursor.width_bits);
  const std::uint64_t last = cursor.index_of(cursor.current_ms);
  const auto stored = [&](std::uint32_t block, std::uint64_t index) {
    return block != 0 ? intervals_[block + index] : Interval{};
  };
  for (std::uint64_t index = 0; index <= last; ++index) {
    Interval on_host = stored(cursor.host_block, index);
    if (index == last) on_host.add(current(cursor, calls, host));
    History::Interval& interval = history.intervals.emplace_back();
    interval.calls = on_host.calls;
    interval.host_ms = on_host.time * ms_per_tick();
    if (const Interval on_device = stored(cursor.device_block, index); on_device.calls > 0) {
      interval.device_ms = 1e-6 * on_device.time * static_cast<double>(on_host.calls) /
                           static_cast<double>(on_device.calls);
    }
  }
  return history;
}

}  // namespace laptime::detail
