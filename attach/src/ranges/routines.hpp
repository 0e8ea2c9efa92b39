#pragma once

#include <array>
#include <cstdint>

namespace laptime::attach::roctx {

enum class Routine : std::uint16_t { push, pop, start, stop, mark };

/// In the order of Routine. NVTX needs no wrapping, as it loads a listener by itself.
inline constexpr std::array<const char*, 5> routine_names{
    "roctxRangePushA", "roctxRangePop", "roctxRangeStartA", "roctxRangeStop", "roctxMarkA"};

}  // namespace laptime::attach::roctx
