// Where the stubs arrive. This file is compiled without exceptions, so that one which the real
// function throws passes through with no help from this library's own C++ runtime.

#include "interposer/call.hpp"

#pragma GCC visibility push(default)
extern "C" {
laptime::attach::SlotTable laptime_attach_slots{};
}
#pragma GCC visibility pop

namespace laptime::attach {
namespace {

const Hooks& hooks_of(Family family) noexcept {
  switch (family) {
    case Family::blas:
      return blas_hooks;
    case Family::gpu:
      return gpu_hooks;
    case Family::kokkos:
      return kokkos_hooks;
    case Family::mpi:
      return mpi_hooks;
    case Family::petsc:
      return petsc_hooks;
    case Family::ranges:
      return ranges_hooks;
    default:
      return process_hooks;
  }
}

template <class Result, class... Words>
[[gnu::always_inline]] inline Result pass_on(double slot_number, double a, double b, double c,
                                             double d, Words... words) {
  const Slot& slot = laptime_attach_slots.slots[static_cast<std::uint32_t>(slot_number)];
  const auto real =
      reinterpret_cast<Result (*)(Words..., double, double, double, double)>(slot.real);
  const Hooks& hooks = hooks_of(slot.routine.family);
  const Word all[]{words...};
  Call call{slot, all};
  const bool is_watched = hooks.before(call);
  const Result result = real(words..., a, b, c, d);
  if (!is_watched) return result;
  if constexpr (std::is_same_v<Result, Word>) {
    hooks.after(call, result);
  } else {
    hooks.after(call, 0);
  }
  return result;
}

}  // namespace

const SlotTable& slot_table() noexcept { return laptime_attach_slots; }

#pragma GCC visibility push(default)
extern "C" {

Word laptime_attach_registers(Word w0, Word w1, Word w2, Word w3, Word w4, Word w5, double a,
                              double b, double c, double d, double slot) {
  return pass_on<Word>(slot, a, b, c, d, w0, w1, w2, w3, w4, w5);
}

Word laptime_attach_narrow(Word w0, Word w1, Word w2, Word w3, Word w4, Word w5, Word w6, Word w7,
                           Word w8, Word w9, Word w10, Word w11, Word w12, Word w13, Word w14,
                           Word w15, double a, double b, double c, double d, double slot) {
  return pass_on<Word>(slot, a, b, c, d, w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13,
                       w14, w15);
}

Word laptime_attach_wide(Word w0, Word w1, Word w2, Word w3, Word w4, Word w5, Word w6, Word w7,
                         Word w8, Word w9, Word w10, Word w11, Word w12, Word w13, Word w14,
                         Word w15, Word w16, Word w17, Word w18, Word w19, Word w20, Word w21,
                         Word w22, Word w23, Word w24, Word w25, Word w26, Word w27, double a,
                         double b, double c, double d, double slot) {
  return pass_on<Word>(slot, a, b, c, d, w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13,
                       w14, w15, w16, w17, w18, w19, w20, w21, w22, w23, w24, w25, w26, w27);
}

Reals laptime_attach_real(Word w0, Word w1, Word w2, Word w3, Word w4, Word w5, double a, double b,
                          double c, double d, double slot) {
  return pass_on<Reals>(slot, a, b, c, d, w0, w1, w2, w3, w4, w5);
}
}
#pragma GCC visibility pop

}  // namespace laptime::attach
