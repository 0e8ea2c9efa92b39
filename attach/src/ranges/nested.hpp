#pragma once

#include <laptime/profiling/region.hpp>
#include <string_view>

/// The program's annotations that are pushed and popped on one thread. NVTX's domains, ROCTX,
/// Kokkos and PETSc each have a stack of their own, which this joins into the profiler's one tree.
namespace laptime::attach::nested {

/// Which of the program's stacks an annotation is on.
struct Stack {
  const void* owner;
  int number = 0;

  bool operator==(const Stack& other) const noexcept {
    return owner == other.owner && number == other.number;
  }
};

enum class Kind {
  plain,
  counts_flops,  ///< It is given all flops by add_flops(), so the host's library calls add no work.
  unrecorded     ///< It only keeps pushes and pops paired.
};

/// Within a library call nothing is recorded, as with the calls that a library makes.
void push(Stack stack, std::string_view name, Work work = {}, Kind kind = Kind::plain) noexcept;

/// False if the stack is empty. Whatever other stacks have opened since goes on under the name
/// "<name> (continued)", so that neither its calls nor its time come out wrong.
bool pop(Stack stack) noexcept;

/// As pop(), with a warning if the stack is empty.
void pop_or_warn(Stack stack) noexcept;

/// Whether `stack` has an annotation that was opened after all those on `since`.
bool is_open(Stack stack, Stack since) noexcept;

/// Adds to the innermost annotation that counts flops, if there is one.
void add_flops(double flops) noexcept;

/// Adds to the innermost annotation on `stack`, if there is one.
void add_bytes(Stack stack, double bytes) noexcept;

/// Puts an instant on the timeline, if one is being kept.
void mark(std::string_view name) noexcept;

}  // namespace laptime::attach::nested
