#include "gpu/look_up.hpp"

#include <utility>

#include "gpu/stream_clock.hpp"
#include "gpu/stream_lanes.hpp"
#include "model/caller_state.hpp"

namespace laptime::attach::gpu {
namespace {

/// No version of a followed function has more arguments, or another first one.
using Followed = int(Word, Word, Word, Word, Word);

/// The driver may have a function for each version and flag of a name.
constexpr std::size_t versions_per_name = 8;
constexpr std::size_t followed_names = std::size(endings) + 1;  // The last is the look-up itself.

std::atomic<void*> looked_up[followed_names * versions_per_name];

template <std::size_t place>
int stand_in(Word first, Word second, Word third, Word fourth, Word fifth) {
  constexpr std::size_t name = place / versions_per_name;
  if constexpr (name < std::size(endings)) {
    const detail::KeptErrno kept;
    prepare_for(endings[name], first);
  }
  const int status =
      reinterpret_cast<Followed*>(looked_up[place].load())(first, second, third, fourth, fifth);
  if (name == std::size(endings) && status == 0 && first != 0 && second != 0) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    follow_looked_up(reinterpret_cast<const char*>(first), *reinterpret_cast<void**>(second));
  }
  return status;
}

template <std::size_t... places>
constexpr std::array<Followed*, sizeof...(places)> stand_ins_for(
    std::index_sequence<places...> /*all*/) {
  return {stand_in<places>...};
}

void* stand_in_for(std::size_t name, void* real) noexcept {
  static constexpr auto stand_ins = stand_ins_for(std::make_index_sequence<std::size(looked_up)>());
  for (std::size_t version = 0; version < versions_per_name; ++version) {
    const std::size_t place = name * versions_per_name + version;
    void* const own = reinterpret_cast<void*>(stand_ins[place]);
    void* known = nullptr;
    // A look-up may pass through two wrapped functions, and then comes here twice.
    if (real == own || looked_up[place].compare_exchange_strong(known, real) || known == real) {
      return own;
    }
  }
  StreamClock::note_all_events_gone();
  return real;
}

}  // namespace

void follow_looked_up(const char* name, void*& function) noexcept {
  if (function == nullptr) return;
  const std::string_view asked = name;
  for (std::size_t at = 0; at < followed_names; ++at) {
    if (asked == (at < std::size(endings) ? endings[at].name : look_up_name)) {
      function = stand_in_for(at, function);
    }
  }
}

}  // namespace laptime::attach::gpu
