#pragma once

#include <cstdint>

namespace laptime::attach::petsc {

enum class Routine : std::uint16_t {
  initialize,
  finalize,
  register_event,
  register_stage,
  hide_event,
  show_event,
  push_stage,
  pop_stage,
  view_log,       ///< From 3.20 on, this pops all stages and pushes them again.
  set_callbacks,  ///< Before 3.20, these replace whatever callbacks there were.
  is_logging
};

}  // namespace laptime::attach::petsc
