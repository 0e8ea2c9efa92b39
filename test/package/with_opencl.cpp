// Links all of the OpenCL clock, and needs no device.

#include <laptime/profiling/opencl.hpp>

int main() try {
  const laptime::OpenClClock clock(nullptr);
  return 1;
} catch (const std::exception& error) {
  return dynamic_cast<const laptime::InputError*>(&error) != nullptr ? 0 : 1;
}
