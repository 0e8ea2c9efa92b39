#pragma once

#include "gpu/data_types.hpp"
#include "gpu/vendor_library.hpp"
#include "interposer/call.hpp"
#include "session/shapes.hpp"

namespace laptime::attach::gpu {

/// What a region's name says before the shape, where the routine's own name does not say it.
struct Variety {
  std::string_view format;
  std::array<const DataType*, 3> types{};

  bool operator==(const Variety& other) const noexcept {
    return format == other.format && types == other.types;
  }
};

/// A call that is not valid, or not understood, has no work.
struct Description {
  Variety variety;
  Shape shape;
  Work work;
};

/// A call's arguments, by the letters that routines.hpp gives them.
class Arguments {
 public:
  explicit Arguments(const Call& call) noexcept
      : routine(routines[call.slot.routine.index]),
        variant(Variant::unpacked(call.slot.routine.variant)),
        call_(call) {}

  bool has(char role) const noexcept { return position(role, 0) != std::string_view::npos; }

  /// `skipped` is how many earlier arguments have the same role.
  template <class Value>
  Value get(char role, int skipped = 0) const noexcept {
    return call_.argument<Value>(position(role, skipped));
  }

  std::int64_t size(char role, std::int64_t otherwise = 0) const noexcept {
    if (!has(role)) return otherwise;
    return variant.is_wide ? get<std::int64_t>(role) : get<std::int32_t>(role);
  }

  /// The options as LAPACK's capitals, with ? for a value that is not valid.
  std::uint64_t letters() const noexcept {
    std::uint64_t all = 0;
    int shift = 0;
    for (std::size_t at = 0; at < routine.arguments.size(); ++at) {
      const char letter = letter_for(routine.arguments[at], call_.argument<std::uint32_t>(at));
      if (letter == '\0') continue;
      all |= static_cast<std::uint64_t>(letter) << shift;
      shift += 8;
    }
    return all;
  }

  /// Nothing unless `role` is that of an option.
  static constexpr char letter_for(char role, std::uint32_t value) noexcept {
    if (role == 'j') {
      const auto letter = static_cast<char>(value & 0x5F);
      return letter >= 'A' && letter <= 'Z' ? letter : '?';
    }
    constexpr std::string_view letters_by_role[]{"NTC", "LU", "NU", "LR", "NV"};
    const std::size_t at = std::string_view("TUDSJ").find(role);
    if (at == std::string_view::npos) return '\0';
    return value < letters_by_role[at].size() ? letters_by_role[at][value] : '?';
  }

  const Routine& routine;
  const Variant variant;

 private:
  std::size_t position(char role, int skipped) const noexcept {
    std::size_t at = routine.arguments.find(role);
    for (; skipped > 0; --skipped) at = routine.arguments.find(role, at + 1);
    return at;
  }

  const Call& call_;
};

// These read only what lies on the host: sizes and descriptors, but no factor, pointer array or
// `info`.
Description describe_dense(const Arguments& arguments) noexcept;
Description describe_matmul(const Arguments& arguments, const VendorLibrary& library) noexcept;
Description describe_sparse(const Arguments& arguments, const VendorLibrary& library) noexcept;

}  // namespace laptime::attach::gpu
