#pragma once

#include <cstdint>
#include <memory>

#include "status.hpp"

/// The objects behind the C handles. An id is never used twice, so a stale handle finds nothing,
/// and whoever has found an object shares in it, so no other thread can free it in mid-call.
namespace laptime::bindings::handles {

/// Its address stands for a kind of object, and its text names that kind in messages.
struct Kind {
  const char* name;
};

/// No object in the table has this id.
inline constexpr std::uint64_t reserved_id = 1;

std::uint64_t add_object(const Kind& kind, std::shared_ptr<void> object);

/// Null unless `id` is that of a living object of this kind.
std::shared_ptr<void> find_object(const Kind& kind, std::uint64_t id, bool removes) noexcept;

[[noreturn]] void refuse(const Kind& kind, std::uint64_t id);

/// The typed view of the table for one kind of object.
template <class Object>
class Of {
 public:
  constexpr explicit Of(const char* name) noexcept : kind_{name} {}

  std::uint64_t add(std::shared_ptr<Object> object) const {
    return add_object(kind_, std::move(object));
  }

  /// These two give null for a bad handle.
  std::shared_ptr<Object> find(std::uint64_t id) const noexcept {
    return std::static_pointer_cast<Object>(find_object(kind_, id, false));
  }
  std::shared_ptr<Object> take(std::uint64_t id) const noexcept {
    return std::static_pointer_cast<Object>(find_object(kind_, id, true));
  }

  /// These two throw for it.
  std::shared_ptr<Object> get(std::uint64_t id) const { return or_refuse(find(id), id); }
  std::shared_ptr<Object> remove(std::uint64_t id) const { return or_refuse(take(id), id); }

 private:
  std::shared_ptr<Object> or_refuse(std::shared_ptr<Object> object, std::uint64_t id) const {
    if (object == nullptr) refuse(kind_, id);
    return object;
  }

  Kind kind_;
};

}  // namespace laptime::bindings::handles
