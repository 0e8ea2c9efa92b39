// In place of this folder's other files, where CUDA or CUPTI's headers are missing.

#include "tracing/tracer.hpp"

namespace laptime::detail::cupti {

std::unique_ptr<Tracer> start_tracer(ActivityLog& /*log*/, bool /*keeps_mangled_names*/) {
  throw TracingUnavailable("laptime was built without CUPTI's headers");
}

bool listen_to_nvtx() { return false; }

}  // namespace laptime::detail::cupti
