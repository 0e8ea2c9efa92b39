// The C calls that name no executor.

#include "runtime/unowned_regions.hpp"

#include "arguments.hpp"
#include "gate.hpp"
#include "program_copy.hpp"
#include "status.hpp"

namespace laptime::bindings {
namespace {

using detail::thread_state;
using program_copy::RegionCalls;

bool is_off() noexcept {
  return detail::nobody_records(thread_state) && !program_copy::may_have_regions();
}

/// Whether the program's copy alone may have regions open, so that its fast path can be tried.
bool is_only_in_program() noexcept {
  return !thread_state.may_have_regions && program_copy::its_thread.state != nullptr;
}

[[gnu::noinline]] void push_in_either_copy(std::string_view name) noexcept {
  if (LAPTIME_LIKELY(is_only_in_program() &&
                     program_copy::calls.load()->push_quickly(name.data(), name.size(),
                                                              program_copy::its_thread.state))) {
    return;
  }
  if (const RegionCalls* program = program_copy::if_innermost())
    return ignoring_errors([&] { program->push(name.data(), name.size()); });
  program_copy::align_tokens();
  detail::c_interface::push_nothrow(name, thread_state);
}

[[gnu::noinline]] void pop_in_either_copy() noexcept {
  if (LAPTIME_LIKELY(is_only_in_program() &&
                     program_copy::calls.load()->pop_quickly(program_copy::its_thread.state))) {
    return;
  }
  const RegionCalls* program = program_copy::if_innermost();
  program != nullptr ? program->pop() : detail::pop_unowned();
}

/// Every way out is a jump, so it needs no stack frame.
[[gnu::always_inline]] inline void push_in_innermost(std::string_view name) noexcept {
  if (LAPTIME_RARELY(program_copy::exists())) {
    const bool* is_busy = program_copy::its_thread.may_have_regions;
    if (is_busy == nullptr || *is_busy) return push_in_either_copy(name);
    program_copy::align_known_tokens();
  }
  if (LAPTIME_LIKELY(!detail::nobody_records(thread_state)))
    return detail::c_interface::push_nothrow(name, thread_state);
  ++thread_state.unrecorded_pushes;
  consider_skipping_calls();
}

[[gnu::noinline]] void measure_and_push(const char* name) noexcept {
  push_in_innermost(name_of(name));
}

void count_in_innermost(std::string_view name, double amount) noexcept {
  if (const RegionCalls* program = program_copy::if_innermost()) {
    program->count(name.data(), name.size(), at_least_zero(amount));
  } else {
    count(name, at_least_zero(amount));
  }
}

void mark_in_innermost(std::string_view name) noexcept {
  const RegionCalls* program = program_copy::if_innermost();
  ignoring_errors(
      [&] { program != nullptr ? program->mark(name.data(), name.size()) : mark(name); });
}

}  // namespace
}  // namespace laptime::bindings

using namespace laptime::bindings;

int laptime_internal_gate = laptime::detail::c_interface::undecided;
const int* laptime_internal_gate_address() { return &laptime_internal_gate; }

void laptime_push(const char* name) { measure_and_push(name); }

void laptime_push_n(const char* name, size_t length) {
  if (LAPTIME_RARELY(name == nullptr || length == SIZE_MAX)) return measure_and_push(name);
  push_in_innermost({name, length});
}

void laptime_push_padded(const char* name, size_t length) {
  push_in_innermost(unpadded(name, length));
}

void laptime_pop() {
  if (LAPTIME_RARELY(program_copy::may_have_regions())) return pop_in_either_copy();
  laptime::detail::pop_unowned();
}

[[gnu::alias("laptime_pop")]] void laptime_internal_pop();

void laptime_add_work(double bytes, double flops) {
  if (is_off()) return;
  const laptime::Work work = work_of(bytes, flops);
  const RegionCalls* program = program_copy::if_innermost();
  program != nullptr ? program->add_work(work.bytes, work.flops) : laptime::add_work(work);
}

void laptime_count(const char* name, double amount) {
  if (!is_off()) count_in_innermost(name_of(name), amount);
}

void laptime_count_padded(const char* name, size_t length, double amount) {
  if (!is_off()) count_in_innermost(unpadded(name, length), amount);
}

void laptime_mark(const char* name) { mark_in_innermost(name_of(name)); }

void laptime_mark_padded(const char* name, size_t length) {
  mark_in_innermost(unpadded(name, length));
}
