#include "engine/tally.hpp"

#include <laptime/profiling/options.hpp>

#include "engine/sampler.hpp"
#include "model/history.hpp"

namespace laptime::detail {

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
  samples.merge(durations.samples);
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
    entry.skipped.merge(node.skipped);
    entry.skipped.merge(unseen_stretch(node, thread.taken_at, thread.calls_per_look));
    entry.host.add(node.host, node.first_opened_at, tree.histograms);
    if (const Durations* device = tree.device_of(node)) {
      entry.meant_for_device = true;
      entry.device.add(*device, node.first_opened_at, tree.histograms);
    }
    const History history = tree.histories.read(node.history, node.calls, node.host.sums);
    for (const History::Interval& interval : history.intervals) {
      (thread.is_main_thread ? entry.on_main_thread : entry.on_workers) += interval.host_ms;
    }
    add_history(entry.history, history);
  }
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
    if (!call->begin) continue;
    entry.open_for += open_for;
    (thread.is_main_thread ? entry.on_main_thread : entry.on_workers) +=
        1e-6 * host_clock::nanoseconds_per_tick() * static_cast<double>(open_for);
  }
}

}  // namespace laptime::detail
