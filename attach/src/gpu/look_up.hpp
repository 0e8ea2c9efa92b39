#pragma once

namespace laptime::attach::gpu {

/// To be called after cuGetProcAddress has stored `function` for `name`. The driver's answers do
/// not come from its export table, so those that laptime must follow are replaced here.
void follow_looked_up(const char* name, void*& function) noexcept;

}  // namespace laptime::attach::gpu
