#pragma once

/// Marks what laptime's shared libraries export; they hide everything else. In a static build it is
/// empty, and visibility is left to whoever links the library.
#ifdef LAPTIME_SHARED
#define LAPTIME_EXPORT __attribute__((visibility("default")))
#else
#define LAPTIME_EXPORT
#endif
