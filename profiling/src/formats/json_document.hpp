#pragma once

#include <cstdint>
#include <map>
#include <memory_resource>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace laptime::detail {

/// Holds the nodes of every `Json` that this thread makes while it lives, and must outlive them.
/// On the heap they would scatter among the profiles already read, and each further file of a
/// large job would take longer than the last. A thread has one arena at a time.
class DocumentArena {
 public:
  DocumentArena() noexcept { current_ = &memory_; }
  ~DocumentArena() { current_ = nullptr; }
  DocumentArena(const DocumentArena&) = delete;
  DocumentArena& operator=(const DocumentArena&) = delete;

  /// The library makes its allocators from nothing, so they find the arena through the thread.
  template <class Value>
  struct Allocator {
    using value_type = Value;
    Allocator() = default;
    template <class Other>
    Allocator(const Allocator<Other>& /*other*/) noexcept {}
    Value* allocate(std::size_t count) {
      return static_cast<Value*>(current_->allocate(count * sizeof(Value), alignof(Value)));
    }
    void deallocate(Value* values, std::size_t count) noexcept {
      current_->deallocate(values, count * sizeof(Value), alignof(Value));
    }
    bool operator==(const Allocator& /*other*/) const noexcept { return true; }
    bool operator!=(const Allocator& /*other*/) const noexcept { return false; }
  };

 private:
  static inline thread_local std::pmr::memory_resource* current_ = nullptr;
  std::pmr::monotonic_buffer_resource memory_{std::pmr::new_delete_resource()};
};

using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                  std::uint64_t, double, DocumentArena::Allocator>;

}  // namespace laptime::detail
