#pragma once

#include <laptime/profiling/profile.hpp>
#include <vector>

namespace laptime::detail {

/// Visits a tree depth first, parents before their children. It does not recurse, because reports
/// are also written on threads with small stacks. `visit(node, state)` gets what it returned for
/// the node's parent, or `start` for an outermost node.
template <class Node, class ChildrenOf, class State, class Visit>
void walk_tree(const std::vector<Node>& outermost, ChildrenOf children_of, State start,
               Visit visit) {
  struct Level {
    const std::vector<Node>* nodes;
    std::size_t next;
    State state;
  };
  std::vector<Level> levels{{&outermost, 0, start}};
  while (!levels.empty()) {
    Level& level = levels.back();
    if (level.next == level.nodes->size()) {
      levels.pop_back();
      continue;
    }
    const Node& node = (*level.nodes)[level.next++];
    const State state = visit(node, level.state);
    levels.push_back({children_of(node), 0, state});
  }
}

template <class State, class Visit>
void walk_regions(const std::vector<Region>& outermost, State start, Visit visit) {
  walk_tree(
      outermost, [](const Region& region) { return &region.children; }, start, visit);
}

template <class Visit>
void for_each_region(const std::vector<Region>& outermost, Visit visit) {
  walk_regions(outermost, nullptr, [&](const Region& region, std::nullptr_t no_state) {
    visit(region);
    return no_state;
  });
}

}  // namespace laptime::detail
