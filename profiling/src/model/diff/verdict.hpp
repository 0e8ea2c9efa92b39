#pragma once

#include <laptime/profiling/diff.hpp>

#include "model/diff/judge.hpp"

namespace laptime::detail {

/// Sets the verdict of the whole, and the reasons for it, from those of the regions. `obstacles`
/// say why the runs cannot be compared, and `vanished` names main regions that went.
void give_verdict(Diff& diff, const std::vector<std::string>& obstacles,
                  const std::vector<VanishedRegion>& vanished);

}  // namespace laptime::detail
