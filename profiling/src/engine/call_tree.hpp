#pragma once

#include <cstring>
#include <deque>
#include <laptime/profiling/detail/name_ends.hpp>
#include <laptime/profiling/region.hpp>
#include <string>
#include <string_view>
#include <unordered_map>

#include "engine/counter_store.hpp"
#include "engine/device_stream.hpp"
#include "engine/durations.hpp"
#include "engine/history_store.hpp"
#include "engine/sampling_state.hpp"

namespace laptime::detail {

/// Names one region of a call tree, also across a reset. The root is 0.
using NodeId = std::uint32_t;

/// One region of one thread. A skipped call of a leaf with a short name touches only the first
/// cache line, and a timed one the next two as well.
struct alignas(64) Node {
  NameEnds name_ends;
  std::uint16_t name_size = 0;
  bool is_outermost_on_main_thread = false;
  LaneId lane = 0;
  std::uint32_t skip = 0;  ///< Calls to leave untimed before the sampler next looks at the clock.
  /// The siblings that have followed this one: loops repeat, so one of them is usually next.
  std::array<Node*, 2> followers{};
  std::uint64_t calls = 0;
  double bytes = 0;
  double flops = 0;
  Node* last_child = nullptr;
  Ticks interval_end = 0;  ///< A call that ends after this begins a new interval of the history.
  Durations host;
  std::string name;
  NodeId id = 0;
  NodeId parent = 0;
  NodeId parent_on_lane = 0;  ///< The nearest ancestor on the same lane, or the root.
  bool is_in_use = false;     ///< False from a reset until the region is next opened.
  std::uint32_t depth = 0;
  /// Its place in CallTree::Figures::on_device; 0 unless a call was meant to be timed there.
  std::uint32_t device = 0;
  CounterStore::List counters = 0;
  HistoryCursor history;
  SamplingState sampling;
  /// The descendants' device time on this lane that was read since this region's own span was. The
  /// stream runs in order, so that time lies in the call that is still open.
  std::uint64_t device_ns_inside = 0;
  Ticks waited = 0;
  Ticks waited_in_skipped_calls = 0;  ///< Those of its descendants too.
  Ticks first_opened_at = 0;
  std::uint64_t captured_calls = 0;
  std::uint64_t earlier_threads = 0;  ///< Finished threads that called it.
  std::uint64_t earlier_calls = 0;    ///< Their calls, captured ones too.

  /// Compares inline, as a call to memcmp would cost as much as the rest of the look-up.
  bool is_named(std::string_view text, NameEnds ends) const noexcept {
    if (LAPTIME_RARELY(text.size() != name_size || ends.first != name_ends.first ||
                       ends.last != name_ends.last))
      return false;
    for (std::size_t end = NameEnds::bytes_covered; LAPTIME_RARELY(end < text.size()); end += 8) {
      if (std::memcmp(&text[end - 8], &name[end - 8], 8) != 0) return false;
    }
    return true;
  }

  /// The work between two calls of a region has usually pushed its node out of the cache.
  void prefetch_follower() const noexcept { __builtin_prefetch(followers[0]); }

  void count_call(const Work& work) noexcept {
    ++calls;
    add_work(work);
  }

  void add_work(const Work& work) noexcept {
    bytes += work.bytes;
    flops += work.flops;
  }

  bool called_by_current_thread() const noexcept { return calls + captured_calls > earlier_calls; }
};

/// `name` within the length limit, cut between UTF-8 characters.
std::string_view shortened(std::string_view name) noexcept;

/// The regions of one thread. Nodes never move.
class CallTree {
 public:
  struct LimitsPassed {
    bool depth = false;
    bool regions = false;
    bool name = false;
    bool counters = false;
    bool memory = false;
  };

  /// All that was measured. A snapshot copies it, and so can do its sums without the lock.
  struct Figures {
    using Sizes = std::array<std::size_t, 4>;

    HistogramStore histograms;
    std::deque<Node> nodes;      ///< By id.
    std::vector<NodeId> in_use;  ///< In order of first opening, so each after its parent.
    std::vector<Durations> on_device;
    HistoryStore histories;
    CounterStore counters;
    LimitsPassed limits_passed;

    const Durations* device_of(const Node& node) const noexcept {
      return node.device != 0 ? &on_device[node.device - 1] : nullptr;
    }

    /// With these a reader gets its memory ready first, and then holds the lock only to copy.
    Sizes sizes() const noexcept;
    void make_room(const Sizes& sizes);
  };

  explicit CallTree(bool on_main_thread = false);

  Node& root() noexcept { return figures_.nodes.front(); }
  const Figures& figures() const noexcept { return figures_; }
  void set_run_start(Ticks start) noexcept { figures_.histories.set_origin(start); }

  template <class Visit>
  void for_each_node(Visit visit) {
    for (const NodeId id : figures_.in_use) visit(figures_.nodes[id]);
  }

  /// The child that earlier calls predict, if it is the right one; else null.
  static Node* predicted_child(const Node& parent, std::string_view name, NameEnds ends) noexcept {
    if (LAPTIME_RARELY(parent.last_child == nullptr)) return nullptr;
    const auto& followers = parent.last_child->followers;
    if (LAPTIME_LIKELY(followers[0]->is_named(name, ends))) return followers[0];
    return followers[1]->is_named(name, ends) ? followers[1] : nullptr;
  }

  /// Finds or adds a child. Null past the limit on depth or on regions, or without memory.
  Node* child(Node& parent, std::string_view name, LaneId lane) noexcept;

  /// Adds the time of a call that has just been counted. Without memory the call stays untimed.
  void add_host_time(Node& node, Ticks begin, Ticks end) noexcept {
    try {
      if (LAPTIME_RARELY(end >= node.interval_end)) advance_history(node, end);
      node.host.add(host_clock::between(begin, end), figures_.histograms);
    } catch (const std::bad_alloc&) {
      figures_.limits_passed.memory = true;
    }
    if (LAPTIME_RARELY(outgrows_cache_)) prefetch_after(node.id);
  }

  void add_count(Node& node, std::string_view counter, double amount) noexcept;

  /// Marks a region as one whose calls should have device times.
  void expect_device_time(Node& node);

  /// Gives the region's device times, the new one included.
  Durations& add_device_time(NodeId id, Ticks host_end, std::uint64_t duration_ns);

  /// Forgets all figures. Regions keep their ids, except those that have not been opened since the
  /// reset before: their nodes are used again, so that names that come and go take no more memory.
  void reset();

  /// Puts a region that was open during a reset back in use.
  void reopen(Node& node);

 private:
  struct Key {
    NodeId parent;
    LaneId lane;
    std::string_view name;
    bool operator==(const Key& other) const {
      return parent == other.parent && lane == other.lane && name == other.name;
    }
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const {
      return std::hash<std::string_view>{}(key.name) + std::size_t{0x9e3779b9} * key.parent;
    }
  };

  Node* find_or_add(Node& parent, std::string_view name, LaneId lane);
  Node& add(NodeId parent, std::string_view name, LaneId lane);
  [[gnu::cold]] void advance_history(Node& node, Ticks now);
  void prefetch_after(NodeId id) const noexcept;

  bool outgrows_cache_ = false;
  bool on_main_thread_;
  Figures figures_;
  std::unordered_map<Key, Node*, KeyHash> children_;
  std::vector<NodeId> free_ids_;
};

}  // namespace laptime::detail
