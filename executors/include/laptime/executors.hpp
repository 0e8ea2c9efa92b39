#pragma once

/// All that a program needs to time its own code.

#include <laptime/executors/activity_trace.hpp>
#include <laptime/executors/devices.hpp>
#include <laptime/executors/executor.hpp>
#include <laptime/profiling/annotations.hpp>
#include <laptime/profiling/autosave.hpp>
