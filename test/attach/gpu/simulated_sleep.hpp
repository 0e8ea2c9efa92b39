#pragma once

namespace laptime::simulated {

/// How often a thread has gone to sleep after asking for an event.
int polling_sleeps();

}  // namespace laptime::simulated
