#pragma once

#include <atomic>

namespace laptime::attach::gpu {

/// A short list whose values are never destroyed. It takes no lock, so two threads may each add a
/// value for one key.
template <class Key, class Value>
class GrowingList {
 public:
  /// Throws std::bad_alloc.
  template <class Make>
  Value& find_or_add(const Key& key, Make make) {
    Node* first = first_.load(std::memory_order_acquire);
    for (Node* node = first; node != nullptr; node = node->next) {
      if (node->key == key) return node->value;
    }
    auto* const added = new Node{key, make(), first};
    while (!first_.compare_exchange_weak(added->next, added)) {
    }
    return added->value;
  }

 private:
  struct Node {
    Key key;
    Value value;
    Node* next;
  };

  std::atomic<Node*> first_{nullptr};
};

}  // namespace laptime::attach::gpu
