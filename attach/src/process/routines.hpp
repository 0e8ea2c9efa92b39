#pragma once

#include <cstdint>

namespace laptime::attach {

/// The ways in which a process leaves its program, or a thread its call, without returning.
enum class Leaving : std::uint16_t {
  ends,      ///< Workers of Python's multiprocessing and of R's parallel end so.
  executes,  ///< It may fail, and the program then goes on.
  kills,     ///< Python ends so after Ctrl-C.
  raises,
  aborts,
  jumps
};

}  // namespace laptime::attach
