#include "gpu_module.hpp"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <laptime/profiling/error.hpp>

#include "runtime/symbols.hpp"

namespace laptime::bindings {
namespace {

/// Absolute, even if the library was found by a relative path and the program has since moved.
std::string folder_of_this_library() {
  static const char anchor = 0;
  Dl_info symbol{};
  void* library = nullptr;
  std::array<char, PATH_MAX> folder{};
  if (dladdr1(&anchor, &symbol, &library, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(library, RTLD_DI_ORIGIN, folder.data()) != 0) {
    throw DeviceError("cannot tell which folder liblaptime is in");
  }
  return folder.data();
}

}  // namespace

const detail::DeviceCalls& load_gpu_module(const std::string& vendor) {
  const std::string name = vendor == "cuda" ? "CUDA" : "HIP";
  if (std::string_view(LAPTIME_GPU_VENDORS).find(vendor) == std::string_view::npos)
    throw DeviceError("laptime was built without " + name);
  const std::string path =
      folder_of_this_library() + "/" LAPTIME_MODULE_FOLDER "/" + vendor + ".so";
  // It is never closed, as its clocks may be in use until the process ends.
  void* module = dlopen(path.c_str(), RTLD_NOW);
  decltype(&laptime_module_device_calls) calls = nullptr;
  if (module == nullptr || !detail::find_symbol(module, "laptime_module_device_calls", calls)) {
    throw DeviceError("cannot load the module for " + name + ": " + dlerror());
  }
  return *calls();
}

}  // namespace laptime::bindings
