// In place of this folder's other files, where CUDA or CUPTI's headers are missing.

#include "cupti/cupti.hpp"

namespace laptime::detail::cupti {

constexpr const char* not_built = "laptime was built without CUPTI's headers";

std::unique_ptr<Tracer> start_tracer(ActivityLog* /*log*/, const Shield& /*shield*/) {
  throw TracingUnavailable(not_built);
}

std::string describe_library() { throw TracingUnavailable(not_built); }

bool listen_to_nvtx() { return false; }

}  // namespace laptime::detail::cupti
