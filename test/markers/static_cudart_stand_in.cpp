// Like a CUDA runtime that was linked statically, it exports nothing and opens the driver
// privately.

#include <dlfcn.h>

[[maybe_unused]] static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
