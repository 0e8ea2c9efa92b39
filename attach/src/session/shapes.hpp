#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <laptime/profiling/region.hpp>
#include <memory>
#include <string>

#include "model/caller_state.hpp"

namespace laptime::attach {

/// What tells the calls of one routine apart.
struct Shape {
  static constexpr std::int64_t none = INT64_MIN;

  std::array<std::int64_t, 4> sizes{none, none, none, none};
  /// Up to eight letters, such as "NT", with the first in the lowest byte.
  std::uint64_t letters = 0;

  char letter(std::size_t position) const noexcept {
    return static_cast<char>(letters >> (8 * position));
  }

  bool operator==(const Shape& other) const noexcept {
    return ((sizes[0] ^ other.sizes[0]) | (sizes[1] ^ other.sizes[1]) |
            (sizes[2] ^ other.sizes[2]) | (sizes[3] ^ other.sizes[3])) == 0 &&
           letters == other.letters;
  }
};

/// The region names of one routine, such as "dgemm NN 200x50x100". The first `most` shapes get a
/// name each, and later ones are pooled by size. It takes no lock, and is never destroyed.
class ShapeNames {
 public:
  static constexpr std::size_t most = 64;

  struct Named {
    std::string_view name;
    Work work;
  };

  /// `precision` is "fp64", "fp32" or empty.
  ShapeNames(std::string routine, const char* precision)
      : routine_(std::move(routine)), precision_(precision) {}

  /// `work_of()` is asked only for a shape that is new or pooled. Throws std::bad_alloc.
  template <class WorkOf>
  Named find(const Shape& shape, WorkOf work_of) {
    for (std::size_t place = first_place(shape);; place = (place + 1) % kept_.size()) {
      const Kept* kept = kept_[place].load(std::memory_order_acquire);
      if (kept == nullptr) return add_or_pool(shape, work_of());
      if (kept->shape == shape) return {kept->name, kept->work};
    }
  }

 private:
  struct Kept {
    Shape shape;
    Work work;
    std::string name;
  };

  static constexpr std::size_t decades = 20;

  static std::size_t first_place(const Shape& shape) noexcept {
    std::uint64_t mixed = shape.letters;
    for (const std::int64_t size : shape.sizes)
      mixed = 1031 * mixed + static_cast<std::uint64_t>(size);
    return (mixed * 0x9E3779B97F4A7C15) >> 56;
  }

  Named add_or_pool(const Shape& shape, Work work);
  std::string_view pool_for(const Shape& shape, Work work);
  std::string declared(std::string name) const;

  const std::string routine_;
  const char* const precision_;
  std::array<std::atomic<const Kept*>, 256> kept_{};
  std::atomic<std::size_t> count_{0};
  /// By the decade of the flops, and then, for calls without flops, of the largest size.
  std::array<std::atomic<const std::string*>, 2 * decades> pools_{};
};

/// The object that `place` points to, which the first caller makes. It is never destroyed.
template <class Object, class Make>
Object& made_once(std::atomic<Object*>& place, Make make) {
  Object* known = place.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  const detail::KeptErrno kept;
  std::unique_ptr<Object> made(new Object(make()));
  return place.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

}  // namespace laptime::attach
