#include "engine/call_tree.hpp"

#include <cmath>
#include <laptime/profiling/options.hpp>

#include "engine/lock.hpp"

namespace laptime::detail {
namespace {

constexpr std::size_t nodes_in_cache = 2048;
// How many regions ahead a node is fetched. A read from memory takes about that many empty calls.
constexpr std::size_t prefetch_distance = 4;

/// Leaves only which region the node stands for. The name stays where it is, as a key refers to it.
void forget_figures(Node& node) {
  Node blank;
  blank.id = node.id;
  blank.parent = node.parent;
  blank.lane = node.lane;
  blank.name = std::move(node.name);
  node = std::move(blank);
}

}  // namespace

std::string_view shortened(std::string_view name) noexcept {
  if (name.size() <= limits::name_bytes) return name;
  std::size_t size = limits::name_bytes;
  const auto continues_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  while (size > limits::name_bytes - 3 && continues_character(name[size])) --size;
  return name.substr(0, size);
}

CallTree::Figures::Sizes CallTree::Figures::sizes() const noexcept {
  return {nodes.size(), on_device.size(), histograms.size(), histories.size()};
}

void CallTree::Figures::make_room(const Sizes& sizes) {
  // A little more, for what the thread adds before the copy.
  const auto padded = [](std::size_t size) { return size + size / 8; };
  nodes.resize(sizes[0]);
  on_device.resize(padded(sizes[1]));
  histograms.make_room(padded(sizes[2]));
  histories.make_room(padded(sizes[3]));
}

CallTree::CallTree(bool on_main_thread) : on_main_thread_(on_main_thread) {
  figures_.nodes.emplace_back().is_in_use = true;
  figures_.in_use.push_back(0);
}

Node* CallTree::child(Node& parent, std::string_view name, LaneId lane) noexcept try {
  Node* node = lane == 0 ? predicted_child(parent, name, NameEnds(name)) : nullptr;
  if (node != nullptr) return parent.last_child = node;
  if (name.size() > limits::name_bytes) figures_.limits_passed.name = true;
  node = find_or_add(parent, shortened(name), lane);
  // Predictions go by the name alone, so they are kept for the profiler's own stream.
  if (node == nullptr || lane != 0) return node;
  if (Node* previous = parent.last_child) previous->followers = {node, previous->followers[0]};
  return parent.last_child = node;
} catch (const std::bad_alloc&) {
  figures_.limits_passed.memory = true;
  return nullptr;
}

Node* CallTree::find_or_add(Node& parent, std::string_view name, LaneId lane) {
  const auto known = children_.find({parent.id, lane, name});
  if (known != children_.end() && known->second->is_in_use) return known->second;
  if (parent.depth >= limits::region_depth) {
    figures_.limits_passed.depth = true;
    return nullptr;
  }
  if (figures_.in_use.size() > limits::regions_per_thread) {
    figures_.limits_passed.regions = true;
    return nullptr;
  }
  const Reshaping reshaping;
  Node& node = known != children_.end() ? *known->second : add(parent.id, name, lane);
  reopen(node);
  return &node;
}

Node& CallTree::add(NodeId parent, std::string_view name, LaneId lane) {
  if (free_ids_.empty()) {
    free_ids_.reserve(1);
    const auto id = static_cast<NodeId>(figures_.nodes.size());
    figures_.nodes.emplace_back().id = id;
    free_ids_.push_back(id);
  }
  Node& node = figures_.nodes[free_ids_.back()];
  node.parent = parent;
  node.lane = lane;
  node.name = name;
  children_.emplace(Key{parent, lane, node.name}, &node);
  free_ids_.pop_back();
  return node;
}

void CallTree::reopen(Node& node) {
  figures_.histograms.keep_spare_rows();
  figures_.histories.keep_spare_blocks();
  figures_.in_use.push_back(node.id);
  node.is_in_use = true;
  node.name_size = static_cast<std::uint16_t>(node.name.size());
  node.name_ends = NameEnds(node.name);
  node.followers = {&node, &node};
  node.depth = figures_.nodes[node.parent].depth + 1;
  const Node* above = &figures_.nodes[node.parent];
  while (above->id != 0 && above->lane != node.lane) above = &figures_.nodes[above->parent];
  node.parent_on_lane = above->id;
  node.is_outermost_on_main_thread = on_main_thread_ && node.depth == 1;
  node.first_opened_at = host_clock::now();
  outgrows_cache_ = figures_.in_use.size() > nodes_in_cache;
}

void CallTree::advance_history(Node& node, Ticks now) {
  node.interval_end = figures_.histories.advance(node.history, now, node.calls - 1, node.host.sums,
                                                 figures_.in_use.size());
}

void CallTree::add_count(Node& node, std::string_view counter, double amount) noexcept try {
  // Sums of larger amounts could not be saved. The comparison also leaves out a NaN.
  constexpr double largest = 1e60;
  if (counter.size() > limits::name_bytes) figures_.limits_passed.name = true;
  const bool is_sane = std::isgreater(amount, 0.0) && std::isless(amount, largest);
  if (!figures_.counters.add(node.counters, shortened(counter), is_sane ? amount : 0)) {
    figures_.limits_passed.counters = true;
  }
} catch (const std::bad_alloc&) {
  figures_.limits_passed.memory = true;
}

void CallTree::expect_device_time(Node& node) {
  if (node.device != 0) return;
  const Reshaping reshaping;
  figures_.on_device.emplace_back();
  node.device = static_cast<std::uint32_t>(figures_.on_device.size());
}

Durations& CallTree::add_device_time(NodeId id, Ticks host_end, std::uint64_t duration_ns) {
  Node& node = figures_.nodes[id];
  Durations& durations = figures_.on_device[node.device - 1];
  figures_.histories.add_device_span(node.history, host_end, duration_ns);
  durations.add(duration_ns, figures_.histograms);
  node.device_ns_inside = 0;
  figures_.nodes[node.parent_on_lane].device_ns_inside += duration_ns;
  return durations;
}

/// For a tree too large for the cache, whose regions tend to recur in the order of their making.
/// A histogram's counter is found through its node, so nodes are fetched further ahead.
void CallTree::prefetch_after(NodeId id) const noexcept {
  if (id + 2 * prefetch_distance >= figures_.nodes.size()) return;
  const Node& later = figures_.nodes[id + 2 * prefetch_distance];
  __builtin_prefetch(&later);
  __builtin_prefetch(&later.host.sums);
  __builtin_prefetch(&later.host.rows);
  const Durations& sooner = figures_.nodes[id + prefetch_distance].host;
  figures_.histograms.prefetch(sooner.rows, sooner.latest);
}

void CallTree::reset() {
  const Reshaping reshaping;
  free_ids_.reserve(figures_.nodes.size());
  for (auto entry = children_.begin(); entry != children_.end();) {
    const Node& node = *entry->second;
    if (!node.is_in_use) free_ids_.push_back(node.id);
    entry = node.is_in_use ? std::next(entry) : children_.erase(entry);
  }
  for_each_node(forget_figures);
  root().is_in_use = true;
  figures_.in_use.resize(1);
  figures_.on_device.clear();
  figures_.histograms.clear();
  figures_.histories.clear();
  figures_.counters = {};
  figures_.limits_passed = {};
  outgrows_cache_ = false;
}

}  // namespace laptime::detail
