#include "interposer/stubs.hpp"

#include <utility>

namespace laptime::attach {

std::array<void*, signatures.size()> entry_addresses{};

namespace {

template <class Result, class... Words>
struct Stubs {
  /// The slot's number goes in a spare floating-point register. No other argument moves, so this
  /// compiles to a load and a jump.
  template <Signature signature, std::size_t slot>
  static Result stub(Words... words, double a, double b, double c, double d) {
    using Entry = Result (*)(Words..., double, double, double, double, double);
    const auto entry =
        reinterpret_cast<Entry>(entry_addresses[static_cast<std::size_t>(signature)]);
    return entry(words..., a, b, c, d, static_cast<double>(slot));
  }

  template <Signature signature, std::size_t... offsets>
  static void* find(std::size_t slot, std::index_sequence<offsets...> /*all*/) noexcept {
    constexpr std::size_t first = traits_of(signature).first_slot;
    using Stub = Result (*)(Words..., double, double, double, double);
    static constexpr Stub all[]{stub<signature, first + offsets>...};
    return reinterpret_cast<void*>(all[slot - first]);
  }
};

template <std::size_t>
using WordAt = Word;

template <class Result, std::size_t... positions>
Stubs<Result, WordAt<positions>...> stubs_of(std::index_sequence<positions...>);

template <class Result, Signature signature>
void* find_stub(std::size_t slot) noexcept {
  constexpr SignatureTraits traits = traits_of(signature);
  using Pool = decltype(stubs_of<Result>(std::make_index_sequence<traits.words>()));
  return Pool::template find<signature>(slot, std::make_index_sequence<traits.slots>());
}

}  // namespace

void* stub_for(std::size_t slot) noexcept {
  if (slot >= traits_of(Signature::real).first_slot) return find_stub<Reals, Signature::real>(slot);
  if (slot >= traits_of(Signature::wide).first_slot) return find_stub<Word, Signature::wide>(slot);
  if (slot >= traits_of(Signature::narrow).first_slot)
    return find_stub<Word, Signature::narrow>(slot);
  return find_stub<Word, Signature::registers>(slot);
}

}  // namespace laptime::attach
