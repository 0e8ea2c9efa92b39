#pragma once

#include <cstddef>
#include <cstdint>
#include <laptime/profiling/profiler.hpp>

/// What the C interface, which is a shared library of its own, needs from the runtime.
namespace laptime::detail::c_interface {

/// Lets C and Fortran calls join the regions of a program that has its own copy of this library.
/// The two copies may be of different releases, so any change here needs a new `offer_function`.
struct RegionCalls {
  /// The calling thread's ThreadState, whose layout only its own copy knows, and two members.
  struct Thread {
    const bool* may_have_regions;
    std::uint64_t* last_token;
    void* state;
  };

  Thread (*thread)() noexcept;
  /// The token of the thread's innermost recorded region, or 0.
  std::uint64_t (*innermost)() noexcept;
  /// These two do nothing and give false unless a region is open and the fast path will do.
  bool (*push_quickly)(const char* name, std::size_t length, void* state) noexcept;
  bool (*pop_quickly)(void* state) noexcept;
  void (*push)(const char* name, std::size_t length);
  void (*pop)() noexcept;
  void (*add_work)(double bytes, double flops) noexcept;
  void (*count)(const char* name, std::size_t length, double amount) noexcept;
  void (*mark)(const char* name, std::size_t length);
};

/// The C library's function that takes a `const RegionCalls*`, and says whether it will use it.
inline constexpr const char* offer_function = "laptime_internal_offer_regions_1";

/// This copy's calls.
LAPTIME_EXPORT const RegionCalls& region_calls() noexcept;

/// Offers them to the C library, if that is loaded.
void offer_region_calls() noexcept;

/// As push_unowned_region(), but it swallows what a callback throws.
LAPTIME_EXPORT void push_nothrow(std::string_view name, ThreadState& thread) noexcept;

/// The values of the variable that inline C code and the Fortran module test before each call.
/// A call into a shared library costs several times what a region may cost while profiling is off.
enum Gate : int { undecided = 0, skip_calls = 1, make_calls = 2 };

/// Sets an undecided `gate` to skip_calls if nobody has ever recorded or listened. The first to do
/// so then sets it to make_calls, for good.
LAPTIME_EXPORT void decide_gate(int& gate) noexcept;

/// Called before a profiler is switched on or a listener joins.
void note_interest() noexcept;

/// If so, a pop outside any region may be that of a push which was skipped, and is no stray.
bool has_skipped_calls() noexcept;

/// The pop of a destroyed executor. Its push must go, or the next unowned pop would take that one.
LAPTIME_EXPORT void pop_retired() noexcept;

/// Does all that destroying `profiler` does, but leaves the object for threads that still use it.
LAPTIME_EXPORT void retire(Profiler& profiler) noexcept;

}  // namespace laptime::detail::c_interface
