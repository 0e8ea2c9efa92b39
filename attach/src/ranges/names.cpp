#include "interposer/wanted.hpp"
#include "ranges/routines.hpp"

namespace laptime::attach {

void list_ranges_names(WantedNames& names) noexcept {
  std::uint16_t index = 0;
  for (const char* name : roctx::routine_names) names.add({name}, {{Family::ranges, index++, 0}});
}

}  // namespace laptime::attach
