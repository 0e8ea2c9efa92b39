#pragma once

#include <cstdint>

namespace laptime::attach {

/// The ways in which a process stops running its program without calling its exit handlers.
/// Workers of Python's multiprocessing and of R's parallel end so.
enum class Leaving : std::uint16_t { ends, executes };

}  // namespace laptime::attach
