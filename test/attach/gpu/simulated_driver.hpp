#pragma once

#include <cuda.h>

namespace laptime::simulated {

/// As cuCtxCreate, whose arguments differ between versions. It is not made current.
CUcontext create_context(int device);

/// Ends a context in a way that laptime cannot see.
void kill_unseen(CUcontext context);

}  // namespace laptime::simulated
