// The Kokkos tool, after Kokkos_Profiling_C_Interface.h. No callback is given a stream, so Kokkos
// is left to fence before those of kernels and regions, and all times are the host's. Only
// while CUPTI records the kernels are the fences declined.

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "kokkos/kernel_names.hpp"
#include "kokkos/tool_settings.hpp"
#include "model/text.hpp"
#include "ranges/kept_text.hpp"
#include "ranges/nested.hpp"
#include "ranges/overlapping.hpp"
#include "session/kernels.hpp"
#include "session/session.hpp"

namespace laptime::attach::kokkos {

struct Space {
  char letters[64];

  std::string_view name() const noexcept { return {letters, strnlen(letters, sizeof letters)}; }
};

using Fence = void (*)(std::uint32_t device);

struct Settings {
  bool requires_global_fencing;
  bool unused[255];
};

struct Actions {
  Fence fence;
  void (*unused[31])();
};

namespace {

using detail::starts_with;

const char owner_of_stacks = 0;
constexpr nested::Stack regions{&owner_of_stacks, 0};
constexpr nested::Stack parallel_calls{&owner_of_stacks, 1};
constexpr nested::Stack copies{&owner_of_stacks, 2};

SharedMap<std::uint32_t, const std::string*> section_names;
std::atomic<std::uint32_t> last_section{0};
std::atomic<bool> is_the_tool{false};
std::atomic<Fence> fence{nullptr};
std::atomic<bool> are_fences_declined{false};
__thread bool copy_needs_fence = false;

/// Being preloaded, this library also gets the calls that the user's own tool makes to itself.
/// This gives that tool's function, or null.
template <auto own>
decltype(own) of_other_tool(const char* name) noexcept {
  if (is_the_tool.load(std::memory_order_relaxed)) return nullptr;
  static detail::MadeOnce<decltype(own)> other;
  return other.get([&]() -> decltype(own) {
    const detail::KeptErrno kept;
    void* const next = dlsym(RTLD_NEXT, name);
    if (next == nullptr) dlerror();  // The program must not find this failure there.
    return reinterpret_cast<decltype(own)>(next);
  });
}

/// Whether only a fence can tell how long work on `device` takes.
bool needs_fences(std::uint32_t device) noexcept {
  enum Backend : std::uint32_t { cuda = 2, hip = 3, openmp_target = 4, sycl = 7, openacc = 8 };
  const std::uint32_t backend = device >> 24;
  return (backend == cuda && !are_fences_declined) || backend == hip || backend == openmp_target ||
         backend == sycl || backend == openacc;
}

bool needs_fences(const Space& space) noexcept {
  if (are_fences_declined && starts_with(space.name(), "Cuda")) return false;
  constexpr std::string_view backends[]{"Cuda", "HIP", "OpenMPTarget", "SYCL", "OpenACC"};
  return std::any_of(std::begin(backends), std::end(backends),
                     [&](std::string_view backend) { return starts_with(space.name(), backend); });
}

void warn_of_fences() noexcept {
  static std::atomic<bool> has_warned{false};
  if (has_warned.load(std::memory_order_relaxed) || has_warned.exchange(true)) return;
  warn(
      "Kokkos fences the GPU around each kernel, region and copy while it is profiled. Their times "
      "include the launch and the fence, and nothing overlaps. On CUDA, `--kernels` avoids that; "
      "so does `--without kokkos`.");
}

void fence_now() noexcept {
  if (const Fence wait = fence) wait(0);
}

/// Kernels end in the reverse order of their beginnings, so `id` is free to say whether laptime
/// must make up for the fences that it declined.
void begin_kernel(RegionName name, std::uint32_t device, std::uint64_t* id) noexcept {
  if (needs_fences(device)) warn_of_fences();
  *id = needs_fences(device) && are_fences_declined ? 1 : 0;
  if (*id != 0) fence_now();
  nested::push(parallel_calls, readable_kernel_name(name.text()));
}

void end_kernel(std::uint64_t id) noexcept {
  if (id != 0) fence_now();
  nested::pop(parallel_calls);
}

/// Kokkos's two labels for the value that fills a view, or that is read from one.
bool is_scalar(RegionName label) noexcept {
  return label.text() == "Scalar" || label.text() == "(none)";
}

/// The bytes of the thread's open copy. They are given at its end, if they can still be trusted.
thread_local std::optional<double> copied_bytes;

/// Kokkos reports no end of a copy that throws.
void close_failed_copy() noexcept {
  if (!std::exchange(copied_bytes, std::nullopt)) return;
  nested::pop(copies);
  const detail::KeptErrno kept;
  warn(
      "A Kokkos deep_copy was left by an exception. It has no bytes, and its time runs until the "
      "thread's next copy, kernel or region.");
}

/// Kokkos states a view's span, with its gaps. It copies and fills strided views by kernels of its
/// own, whose names do not tell whether there are gaps.
void note_kernel_in_copy(RegionName name) noexcept {
  if (!copied_bytes) return;
  const std::string_view kernel = readable_kernel_name(name.text());
  if (starts_with(kernel, "Kokkos::ViewCopy") || starts_with(kernel, "Kokkos::ViewFill")) {
    copied_bytes = 0;
  } else if (!starts_with(kernel, "Kokkos::Impl::")) {
    close_failed_copy();
  }
}

/// Within one space each byte is read and written. A fill or a transfer moves it once.
void begin_copy(const Space& to, RegionName to_label, const Space& from, RegionName from_label,
                std::uint64_t size) noexcept try {
  const detail::KeptErrno kept;
  copy_needs_fence = needs_fences(to) || needs_fences(from);
  if (copy_needs_fence) warn_of_fences();
  const bool has_scalar = is_scalar(to_label) || is_scalar(from_label);
  const bool is_transfer = !has_scalar && to.name() != from.name();
  fmt::memory_buffer name;
  fmt::format_to(fmt::appender(name), "deep_copy {} <- {}", to_label.text(), from_label.text());
  if (is_transfer) fmt::format_to(fmt::appender(name), " ({} to {})", from.name(), to.name());
  nested::push(copies, {name.data(), name.size()});
  copied_bytes = static_cast<double>(has_scalar || is_transfer ? size : 2 * size);
} catch (const std::exception&) {
  // Only this copy is lost.
}

std::uint32_t create_section(RegionName name) noexcept try {
  const std::uint32_t id = ++last_section;
  const std::string* const kept = kept_text(name.text());
  section_names.locked([&](auto& map) { map[id] = kept; });
  return id;
} catch (const std::bad_alloc&) {
  return 0;
}

void start_section(std::uint32_t id) noexcept {
  const std::string* const name = section_names.locked([&](const auto& map) {
    const auto found = map.find(id);
    return found != map.end() ? found->second : nullptr;
  });
  if (name != nullptr) overlapping::start(&owner_of_stacks, id, *name);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void kokkosp_init_library(int order, std::uint64_t version, std::uint32_t count, void* devices) {
  // A tool that passes events on to laptime is loaded too, and has the same functions.
  is_the_tool = names_laptime(tool_variable) || names_laptime(old_tool_variable);
  if (const auto other = of_other_tool<kokkosp_init_library>(__func__))
    return other(order, version, count, devices);
  is_the_tool = true;
  profiler();
}

// Kokkos has started its devices by now, so one that uses CUDA has started CUPTI too.
void kokkosp_request_tool_settings(std::uint32_t count, Settings* settings) {
  if (const auto other = of_other_tool<kokkosp_request_tool_settings>(__func__))
    return other(count, settings);
  if (count == 0 || !kernels::are_recorded()) return;
  settings->requires_global_fencing = false;
  are_fences_declined = true;
}

void kokkosp_provide_tool_programming_interface(std::uint32_t count, Actions actions) {
  if (const auto other = of_other_tool<kokkosp_provide_tool_programming_interface>(__func__))
    return other(count, actions);
  if (count > 0) fence = actions.fence;
}

void kokkosp_push_profile_region(const char* name) {
  if (const auto other = of_other_tool<kokkosp_push_profile_region>(__func__)) return other(name);
  close_failed_copy();
  nested::push(regions, RegionName(name).text());
}

void kokkosp_pop_profile_region() {
  if (const auto other = of_other_tool<kokkosp_pop_profile_region>(__func__)) return other();
  close_failed_copy();
  nested::pop_or_warn(regions);
}

void kokkosp_begin_parallel_for(const char* name, std::uint32_t device, std::uint64_t* id) {
  if (const auto other = of_other_tool<kokkosp_begin_parallel_for>(__func__))
    return other(name, device, id);
  note_kernel_in_copy(name);
  begin_kernel(name, device, id);
}

void kokkosp_end_parallel_for(std::uint64_t id) {
  if (const auto other = of_other_tool<kokkosp_end_parallel_for>(__func__)) return other(id);
  end_kernel(id);
}

void kokkosp_begin_parallel_reduce(const char* name, std::uint32_t device, std::uint64_t* id) {
  if (const auto other = of_other_tool<kokkosp_begin_parallel_reduce>(__func__))
    return other(name, device, id);
  note_kernel_in_copy(name);
  begin_kernel(name, device, id);
}

void kokkosp_end_parallel_reduce(std::uint64_t id) {
  if (const auto other = of_other_tool<kokkosp_end_parallel_reduce>(__func__)) return other(id);
  end_kernel(id);
}

void kokkosp_begin_parallel_scan(const char* name, std::uint32_t device, std::uint64_t* id) {
  if (const auto other = of_other_tool<kokkosp_begin_parallel_scan>(__func__))
    return other(name, device, id);
  note_kernel_in_copy(name);
  begin_kernel(name, device, id);
}

void kokkosp_end_parallel_scan(std::uint64_t id) {
  if (const auto other = of_other_tool<kokkosp_end_parallel_scan>(__func__)) return other(id);
  end_kernel(id);
}

void kokkosp_begin_deep_copy(Space to, const char* to_label, const void* to_data, Space from,
                             const char* from_label, const void* from_data, std::uint64_t size) {
  if (const auto other = of_other_tool<kokkosp_begin_deep_copy>(__func__))
    return other(to, to_label, to_data, from, from_label, from_data, size);
  close_failed_copy();
  // On the host, a view's mirror is the view itself.
  const bool moves_data = to_data != from_data && to_data != nullptr && from_data != nullptr;
  begin_copy(to, to_label, from, from_label, moves_data ? size : 0);
}

void kokkosp_end_deep_copy() {
  if (const auto other = of_other_tool<kokkosp_end_deep_copy>(__func__)) return other();
  nested::add_bytes(copies, std::exchange(copied_bytes, std::nullopt).value_or(0));
  // Kokkos does not fence here, and a copy that is merely queued would seem impossibly fast.
  if (std::exchange(copy_needs_fence, false)) fence_now();
  nested::pop(copies);
}

void kokkosp_create_profile_section(const char* name, std::uint32_t* id) {
  if (const auto other = of_other_tool<kokkosp_create_profile_section>(__func__))
    return other(name, id);
  *id = create_section(name);
}

void kokkosp_start_profile_section(std::uint32_t id) {
  if (const auto other = of_other_tool<kokkosp_start_profile_section>(__func__)) return other(id);
  start_section(id);
}

void kokkosp_stop_profile_section(std::uint32_t id) {
  if (const auto other = of_other_tool<kokkosp_stop_profile_section>(__func__)) return other(id);
  overlapping::end(&owner_of_stacks, id);
}

void kokkosp_destroy_profile_section(std::uint32_t id) {
  if (const auto other = of_other_tool<kokkosp_destroy_profile_section>(__func__)) return other(id);
  overlapping::end(&owner_of_stacks, id);
  section_names.locked([&](auto& map) { map.erase(id); });
}

void kokkosp_profile_event(const char* name) {
  if (const auto other = of_other_tool<kokkosp_profile_event>(__func__)) return other(name);
  nested::mark(RegionName(name).text());
}
}
#pragma GCC visibility pop

}  // namespace laptime::attach::kokkos
