#pragma once

// What the auditor and the attached library share. The auditor gives each wanted function of each
// library a slot, and points the library's export at that slot's stub. The stub jumps to an entry
// of the attached library, which calls the real function between two hooks.

#include <link.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "families.hpp"

namespace laptime::attach {

/// An integer or pointer argument, as it travels in a register or on the stack.
using Word = std::uint64_t;

/// Comes back in the two registers that hold any real or complex result.
struct Reals {
  double first;
  double second;
};

/// x86-64 and Arm64 assign integer and floating-point arguments to registers independently, and
/// give every stacked argument a word. So a function of N words and four doubles can pass on any
/// call with no more than that, Fortran's hidden string lengths included. Surplus words are read
/// from the caller's frame, and ignored. A caller that stacks none may have no frame to read.
enum class Signature : std::uint8_t {
  registers,  ///< Up to 6 words; gives an integer, a pointer or nothing.
  narrow,     ///< Up to 16 words; likewise.
  wide,       ///< Up to 28 words; likewise.
  real        ///< Up to 6 words; gives a real or complex number.
};

struct SignatureTraits {
  std::size_t words;
  std::size_t first_slot;
  std::size_t slots;
  const char* entry;  ///< The name that the attached library exports for it.
};

inline constexpr std::array<SignatureTraits, 4> signatures{
    {{6, 0, 1024, "laptime_attach_registers"},
     {16, 1024, 4096, "laptime_attach_narrow"},
     {28, 5120, 768, "laptime_attach_wide"},
     {6, 5888, 512, "laptime_attach_real"}}};

inline constexpr std::size_t slot_count = signatures.back().first_slot + signatures.back().slots;

constexpr const SignatureTraits& traits_of(Signature signature) noexcept {
  return signatures[static_cast<std::size_t>(signature)];
}

/// Which function of which family. The two numbers mean what the family says.
struct RoutineId {
  Family family;
  std::uint16_t index;
  std::uint16_t variant;
};

struct Slot {
  void* real;
  void* stub;
  const link_map* library;
  RoutineId routine;
  bool is_taken;
  const char* library_name;  ///< The one that it gives itself, whatever its file is called.
};

/// The auditor writes here before the attached library has been relocated or initialised, so all of
/// it starts as zeros.
struct SlotTable {
  std::array<Slot, slot_count> slots;
};

inline constexpr const char* slot_table_name = "laptime_attach_slots";

}  // namespace laptime::attach
