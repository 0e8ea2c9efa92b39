#pragma once

#include <csignal>

namespace laptime::cli {

/// Keeps a closed pipe or a limit on file size from ending this program. Called first of all.
void set_up_signals() noexcept;

/// Whether a write has met a closed pipe, as after `| head` has had enough.
bool has_reader_left() noexcept;

/// Puts handlers and the mask back as this program inherited them, for one that it starts.
void restore_inherited_signals() noexcept;

}  // namespace laptime::cli
