// A CUDA driver that only says which context is current. DRIVER_STATE is "current" if one is,
// "initialised" if none is, and unset if the driver has not been initialised.

#include <cstdlib>
#include <string_view>

extern "C" int cuCtxGetCurrent(void** context) {
  constexpr int not_initialised = 3;
  char* const state = std::getenv("DRIVER_STATE");
  if (state == nullptr) return not_initialised;
  *context = std::string_view(state) == "current" ? state : nullptr;
  return 0;
}
