#include <utility>

#include "interposer/call.hpp"
#include "interposer/real_symbols.hpp"
#include "ranges/nested.hpp"
#include "ranges/overlapping.hpp"
#include "ranges/routines.hpp"

namespace laptime::attach {
namespace roctx {
namespace {

/// One ROCTX library may pass its calls on to another.
__thread bool is_in_call = false;

bool before(Call& /*call*/) noexcept { return !std::exchange(is_in_call, true); }

void after(Call& call, Word result) noexcept {
  is_in_call = false;
  const link_map* const owner = call.slot.library;
  const auto name = [&] {
    const char* const text = call.argument<const char*>(0);
    return text != nullptr && *text != '\0' ? text : "(unnamed)";
  };
  switch (static_cast<Routine>(call.slot.routine.index)) {
    case Routine::push:
      return nested::push({owner}, name());
    case Routine::pop:
      return nested::pop_or_warn({owner});
    case Routine::start:
      return overlapping::start(owner, result, name());
    case Routine::stop:
      return overlapping::end(owner, call.words[0]);
    case Routine::mark:
      return nested::mark(name());
  }
}

}  // namespace
}  // namespace roctx

const Hooks ranges_hooks{roctx::before, roctx::after};

/// For a laptime that the program links, whose regions would otherwise come back through ROCTX.
extern "C" [[gnu::visibility("default")]] void* laptime_attach_unwrapped(void* function) {
  return unwrapped(function);
}

}  // namespace laptime::attach
