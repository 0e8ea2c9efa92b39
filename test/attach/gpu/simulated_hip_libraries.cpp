// What a subject needs beyond test/simulated's HIP runtime. Descriptors come from the real
// hipSPARSE, which this library links. Arguments that are not needed are not declared.

#include "attach/gpu/simulated_handle.hpp"

using laptime::simulated::hip;
using laptime::simulated::LibraryHandle;

extern "C" {

int hipDeviceReset() {
  hip().reset(hip().flavor());
  return 0;
}

int hipsparseGetStream(LibraryHandle* handle, void** stream) {
  *stream = handle->stream;
  return 0;
}

int hipsparseSpMV(LibraryHandle* handle) { return handle->run(hip(), handle->stream); }
int hipsparseSpMM(LibraryHandle* handle) { return handle->run(hip(), handle->stream); }
int hipsparseDcsrmm2(LibraryHandle* handle) { return handle->run(hip(), handle->stream); }

/// It queues nothing, and so leaves HIP's last error alone.
int hipsparseSpSV_analysis(LibraryHandle* /*handle*/) { return 0; }
}
