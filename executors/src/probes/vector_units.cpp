// The build optimises this file even for debugging, and lets it fuse multiplications and additions.

#include "probes/vector_units.hpp"

#if defined(__aarch64__)
#include <sys/auxv.h>
#endif

// A sanitizer's checks would slow these loops down, and the peaks would come out wrong.
#define LAPTIME_UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))
// An inlined loop is compiled for its caller's instruction set.
#define LAPTIME_LOOP __attribute__((always_inline)) LAPTIME_UNCHECKED inline

namespace laptime::detail::host {
namespace {

template <class Number, int bytes>
struct Pack {
  using Type [[gnu::vector_size(bytes), gnu::may_alias]] = Number;
  static constexpr int size = bytes / sizeof(Number);
};

/// There must be enough chains to hide the latency, and few enough to stay in registers.
template <class Number, int bytes, int chains>
LAPTIME_LOOP double count_multiply_adds() {
  using Numbers = typename Pack<Number, bytes>::Type;
  const volatile Number unforeseeable = 1;
  const Numbers factor = Numbers{} + unforeseeable;
  const Numbers addend = Numbers{} + unforeseeable;
  // Chains that started alike would be computed only once.
  Numbers sums[chains];
#pragma GCC unroll 24
  for (int chain = 0; chain < chains; ++chain) sums[chain] = addend * static_cast<Number>(chain);
  for (int round = 0; round < VectorUnit::rounds; ++round) {
#pragma GCC unroll 24
    for (int chain = 0; chain < chains; ++chain) sums[chain] = sums[chain] * factor + addend;
  }
  Numbers added{};
#pragma GCC unroll 24
  for (int chain = 0; chain < chains; ++chain) added += sums[chain] - static_cast<Number>(chain);
  double count = 0;
  for (int lane = 0; lane < Pack<Number, bytes>::size; ++lane) count += added[lane];
  return count;
}

template <int bytes>
LAPTIME_LOOP void update_arrays(double* left, const double* right, std::size_t size) {
  using Numbers = typename Pack<double, bytes>::Type;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < size / Pack<double, bytes>::size; ++i) {
    reinterpret_cast<Numbers*>(left)[i] += reinterpret_cast<const Numbers*>(right)[i];
  }
}

template <int bytes>
LAPTIME_LOOP double dot_of_arrays(const double* left, const double* right, std::size_t size) {
  using Numbers = typename Pack<double, bytes>::Type;
  constexpr std::size_t chains = 8;
  Numbers sums[chains]{};
  for (std::size_t i = 0; i < size / Pack<double, bytes>::size; i += chains) {
#pragma GCC unroll 8
    for (std::size_t chain = 0; chain < chains; ++chain) {
      sums[chain] += reinterpret_cast<const Numbers*>(left)[i + chain] *
                     reinterpret_cast<const Numbers*>(right)[i + chain];
    }
  }
  Numbers all{};
#pragma GCC unroll 8
  for (const Numbers& sum : sums) all += sum;
  double dot = 0;
  for (int lane = 0; lane < Pack<double, bytes>::size; ++lane) dot += all[lane];
  return dot;
}

#define LAPTIME_VECTOR_UNIT(name, attributes, bytes, chains)                              \
  attributes LAPTIME_UNCHECKED double name##_fp64() {                                     \
    return count_multiply_adds<double, bytes, chains>();                                  \
  }                                                                                       \
  attributes LAPTIME_UNCHECKED double name##_fp32() {                                     \
    return count_multiply_adds<float, bytes, chains>();                                   \
  }                                                                                       \
  attributes LAPTIME_UNCHECKED void name##_update(double* left, const double* right,      \
                                                  std::size_t size) {                     \
    update_arrays<bytes>(left, right, size);                                              \
  }                                                                                       \
  attributes LAPTIME_UNCHECKED double name##_dot(const double* left, const double* right, \
                                                 std::size_t size) {                      \
    return dot_of_arrays<bytes>(left, right, size);                                       \
  }                                                                                       \
  constexpr VectorUnit name##_unit{#name, name##_fp64, name##_fp32, name##_update, name##_dot};

#if defined(__x86_64__)

LAPTIME_VECTOR_UNIT(avx512, __attribute__((target("avx512f"))), 64, 24)
LAPTIME_VECTOR_UNIT(fma, __attribute__((target("avx,fma"))), 32, 12)
LAPTIME_VECTOR_UNIT(avx, __attribute__((target("avx"))), 32, 12)
LAPTIME_VECTOR_UNIT(sse2, , 16, 12)

#elif defined(__aarch64__)

LAPTIME_VECTOR_UNIT(neon, , 16, 24)

// SVE's width is known only at run time, and older compilers have no intrinsics for a single
// function. `size` is "d" for doubles or "s" for floats.
#define LAPTIME_SVE_CHAINS "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24"
#define LAPTIME_SVE_MULTIPLY_ADDS(name, Number, size)                                           \
  __attribute__((noinline)) double name() {                                                     \
    Number count = 0;                                                                           \
    long rounds = VectorUnit::rounds;                                                           \
    asm volatile(                                                                               \
        ".arch_extension sve\n"                                                                 \
        "ptrue p0.b\n"                                                                          \
        "fmov z25." size                                                                        \
        ", #1.0\n"                                                                              \
        ".irp n,0," LAPTIME_SVE_CHAINS "\n dup z\\n\\()." size                                  \
        ", #0\n .endr\n"                                                                        \
        "1:\n"                                                                                  \
        ".irp n," LAPTIME_SVE_CHAINS "\n fmla z\\n\\()." size ", p0/m, z25." size ", z25." size \
        "\n .endr\n"                                                                            \
        "subs %[rounds], %[rounds], #1\n"                                                       \
        "b.ne 1b\n"                                                                             \
        ".irp n," LAPTIME_SVE_CHAINS "\n fadd z0." size ", z0." size ", z\\n\\()." size         \
        "\n .endr\n"                                                                            \
        "faddv " size "0, p0, z0." size                                                         \
        "\n"                                                                                    \
        "str " size "0, %[count]\n"                                                             \
        : [rounds] "+r"(rounds), [count] "=Q"(count)                                            \
        :                                                                                       \
        : "cc", "p0", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", \
          "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23",   \
          "v24", "v25");                                                                        \
    return count;                                                                               \
  }

LAPTIME_SVE_MULTIPLY_ADDS(sve_fp64, double, "d")
LAPTIME_SVE_MULTIPLY_ADDS(sve_fp32, float, "s")
constexpr VectorUnit sve_unit{"sve", sve_fp64, sve_fp32, neon_update, neon_dot};

#else

LAPTIME_VECTOR_UNIT(generic, , 16, 12)

#endif

}  // namespace

std::vector<VectorUnit> vector_units() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  // A processor with one AVX-512 unit can do as much with two narrower ones, at a higher clock.
  if (__builtin_cpu_supports("avx512f")) return {avx512_unit, fma_unit};
  if (__builtin_cpu_supports("fma")) return {fma_unit};
  return {__builtin_cpu_supports("avx") ? avx_unit : sse2_unit};
#elif defined(__aarch64__)
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) != 0) return {sve_unit, neon_unit};
  return {neon_unit};
#else
  return {generic_unit};
#endif
}

}  // namespace laptime::detail::host
