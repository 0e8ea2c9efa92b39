#pragma once

#include <array>

#include "blas/routines.hpp"
#include "interposer/call.hpp"
#include "session/shapes.hpp"

namespace laptime::attach::blas {

/// Reads the arguments of one routine, in one of its variants.
class Decoder {
 public:
  Decoder(const Routine& routine, Variant variant) noexcept;

  Shape shape_of(const Call& call) const noexcept {
    Shape shape;
    for (std::size_t index = 0; index < sizes_.count; ++index)
      shape.sizes[index] = integer(call, sizes_.at[index]);
    for (std::size_t index = 0; index < options_.count; ++index) {
      shape.letters |= std::uint64_t{letter(call, options_.at[index])} << (8 * index);
    }
    return shape;
  }

  /// Nothing for sizes that are not valid.
  Work work_of(const Shape& shape) const noexcept;

  /// Whether the call only asks how much workspace it needs.
  bool is_query(const Call& call) const noexcept {
    for (std::size_t index = 0; index < workspaces_.count; ++index) {
      if (integer(call, workspaces_.at[index]) == -1) return true;
    }
    return false;
  }

  bool has_succeeded(const Call& call, Word result) const noexcept {
    if (routine_.kind != Kind::lapack) return true;
    const std::int64_t info =
        variant_.is_c ? static_cast<std::int32_t>(result) : integer(call, info_);
    // LU runs to its end even if the matrix is singular.
    return info == 0 || (info > 0 && routine_.count == getrf);
  }

 private:
  struct Positions {
    std::array<std::uint8_t, 4> at{};
    std::uint8_t count = 0;

    void add(std::uint8_t position) noexcept { at[count++] = position; }
  };

  std::int64_t integer(const Call& call, std::size_t position) const noexcept {
    if (variant_.is_c) {
      return variant_.is_64_bit ? call.argument<std::int64_t>(position)
                                : call.argument<std::int32_t>(position);
    }
    return variant_.is_64_bit ? *call.argument<const std::int64_t*>(position)
                              : *call.argument<const std::int32_t*>(position);
  }

  unsigned char letter(const Call& call, std::size_t position) const noexcept {
    const auto code = variant_.is_c ? call.argument<unsigned char>(position)
                                    : *call.argument<const unsigned char*>(position);
    return (*letters_)[code];
  }

  const Routine& routine_;
  Variant variant_;
  const std::array<unsigned char, 256>* letters_;  ///< The capital that each option's code means.
  Positions sizes_;
  std::array<double Problem::*, 4> size_roles_{};
  Positions options_;
  Positions workspaces_;
  std::uint8_t info_ = 0;
};

}  // namespace laptime::attach::blas
