#include "engine/tally.hpp"

#include <laptime/profiling/options.hpp>

#include "model/history.hpp"

namespace laptime::detail {
namespace {

/// The host's time since the last timed call of `node` ended, without waits.
double busy_since_sample(const Node& node, const ThreadCopy& thread) {
  return node.sampling.host_end.busy_until(thread.usage.at(thread.taken_at));
}

UntimedCalls untimed_on_host(const Node& node, const ThreadCopy& thread) {
  const Durations& host = node.host;
  if (host.sums.count < 2 || host.sums.count >= node.calls) return {};
  Gaps gaps = host.gaps;
  gaps.add_trailing(node.sampling.skipped_of(node.calls), busy_since_sample(node, thread));
  UntimedCalls untimed = estimate_untimed(static_cast<double>(node.calls - host.sums.count),
                                          host.sums, host.samples, gaps);
  // Reading the clock slows a call by an amount that is known only roughly.
  untimed.below += host.samples.corrections;
  return untimed;
}

UntimedCalls untimed_on_device(const Node& node, const Durations& device,
                               const ThreadCopy& thread) {
  if (device.sums.count < 2 || device.sums.count >= node.calls) return {};
  const std::uint64_t missing =
      node.host.sums.count - std::min(device.sums.count, node.host.sums.count);
  // Spans that were lost were not left out by chance, so nothing bounds them.
  if (missing > thread.unread_spans) return {};
  Gaps gaps = device.gaps;
  std::optional<std::int64_t> trailing_ns;
  for (const std::optional<StreamTime>& end : thread.stream_ends) {
    if (end && !trailing_ns) trailing_ns = end->ns_since(device.last_end);
  }
  const std::uint64_t trailing_calls = node.sampling.skipped_of(node.calls);
  if (trailing_ns) {
    gaps.add_trailing(trailing_calls, static_cast<double>(*trailing_ns));
  } else if (trailing_calls > 0) {
    // The calls stay unseen, but the host may have noticed a long one.
    gaps.trailing_length =
        host_clock::nanoseconds_per_tick() *
        static_cast<double>(host_clock::between(node.sampling.host_end.at, thread.taken_at));
  }
  return estimate_untimed(static_cast<double>(node.calls - device.sums.count), device.sums,
                          device.samples, gaps);
}

}  // namespace

void Tally::Clock::add(const Durations& durations, Ticks first_opened_at,
                       const HistogramStore& histograms) {
  DurationSums other = durations.sums;
  if (other.count == 0) return;
  if (sums.count == 0 || first_opened_at < first_at) {
    std::swap(sums, other);
    first_at = first_opened_at;
  }
  if (other.count > 0) {
    sums.count += other.count;
    sums.total += other.total;
    sums.include_in_range(other.first, other.first);
    sums.include_in_range(other.later_min, other.later_max);
  }
  durations.for_each_bin(histograms, [&](std::uint64_t value, std::uint64_t count) {
    bins.emplace_back(value, count);
  });
}

std::size_t Tally::child(std::size_t parent, const Node& node) {
  const auto [known, is_new] = by_parent_and_name_.try_emplace(
      std::to_string(parent) + '/' + static_cast<char>(node.lane) + node.name, entries_.size());
  if (is_new) {
    entries_.emplace_back().name = node.name;
    entries_.back().lane = node.lane;
    entries_.back().parent = parent;
  }
  return known->second;
}

void Tally::add(const ThreadCopy& thread) {
  const CallTree::Figures& tree = thread.tree;
  std::vector<std::size_t> entry_of_node(tree.nodes.size(), 0);
  for (const NodeId id : tree.in_use) {
    const Node& node = tree.nodes[id];
    if (id != 0) entry_of_node[id] = child(entry_of_node[node.parent], node);
    Entry& entry = entries_[entry_of_node[id]];
    entry.parent_on_lane = entry_of_node[node.parent_on_lane];
    entry.calls += node.calls;
    entry.captured_calls += node.captured_calls;
    entry.threads += node.earlier_threads + (node.called_by_current_thread() ? 1 : 0);
    entry.bytes += node.bytes;
    entry.flops += node.flops;
    tree.counters.add_to(entry.counters, node.counters);
    entry.waited += node.waited;
    entry.waited_in_skipped_calls += node.waited_in_skipped_calls;
    entry.host.untimed.merge(untimed_on_host(node, thread));
    entry.host.add(node.host, node.first_opened_at, tree.histograms);
    if (const Durations* device = tree.device_of(node)) {
      entry.meant_for_device = true;
      entry.device.untimed.merge(untimed_on_device(node, *device, thread));
      entry.device.add(*device, node.first_opened_at, tree.histograms);
    }
    const History history = tree.histories.read(node.history, node.calls, node.host.sums);
    for (const History::Interval& interval : history.intervals) {
      (thread.is_main_thread ? entry.on_main_thread : entry.on_workers) += interval.host_ms;
    }
    add_history(entry.history, history);
  }
  for (const std::optional<StreamTime>& end : thread.stream_ends) {
    if (!end) lacks_a_stream_end_ = true;
  }
  if (thread.usage.skipped_calls > 0) has_skipped_calls_ = true;
  entries_[0].open_for += thread.since_first_call();
  add_open_calls(thread, entry_of_node);
}

void Tally::add_open_calls(const ThreadCopy& thread,
                           const std::vector<std::size_t>& entry_of_node) {
  std::array<std::uint64_t, limits::lanes + 1> open_device_ns{};
  for (auto call = thread.open_calls.rbegin(); call != thread.open_calls.rend(); ++call) {
    const Node& node = thread.tree.nodes[call->node];
    Entry& entry = entries_[entry_of_node[call->node]];
    const Durations* device = thread.tree.device_of(node);
    if (device != nullptr && device->sums.count == node.calls) {
      open_device_ns[node.lane] += node.device_ns_inside;
    }
    entry.open_device_ns += open_device_ns[node.lane];
    ++entry.open_calls;
    if (!node.called_by_current_thread()) ++entry.threads;
    // A skipped call has no reading of its own, but began after the sampler last read the clock.
    const Ticks looked_at = std::max(node.sampling.looked_at, node.first_opened_at);
    const Ticks open_for = host_clock::between(call->begin.value_or(looked_at), thread.taken_at);
    entry.longest_open = std::max(entry.longest_open, open_for);
    if (!call->begin) {
      ++entry.open_skipped_calls;
      continue;
    }
    entry.open_for += open_for;
    (thread.is_main_thread ? entry.on_main_thread : entry.on_workers) +=
        1e-6 * host_clock::nanoseconds_per_tick() * static_cast<double>(open_for);
  }
}

}  // namespace laptime::detail
