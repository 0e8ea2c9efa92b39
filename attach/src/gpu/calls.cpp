#include <algorithm>

#include "gpu/description.hpp"
#include "gpu/growing_list.hpp"
#include "gpu/look_up.hpp"
#include "gpu/reading.hpp"
#include "gpu/sparse_matrix.hpp"
#include "gpu/stream_lanes.hpp"
#include "session/library_call.hpp"

namespace laptime::attach {
namespace gpu {
namespace {

/// A library that is closed may be followed by another at the same place.
using LibraryKey = std::tuple<const link_map*, const void*, Api>;

GrowingList<LibraryKey, VendorLibrary> libraries;
GrowingList<std::pair<char, Variety>, ShapeNames> names_by_routine[routine_count];

const VendorLibrary& library_of(const link_map& library, Api api) {
  return libraries.find_or_add({&library, library.l_ld, api}, [&] {
    wait_before_earlier_exit_handlers();  // The library's own may release its context.
#if LAPTIME_ATTACH_CUDA
    if (api != Api::hipsparse) return load_cuda_library(library, api);
#endif
#if LAPTIME_ATTACH_HIP
    if (api == Api::hipsparse) return load_hip_library(library);
#endif
    return VendorLibrary{};
  });
}

/// Such as "cublasGemmEx fp16/fp32", with a type for each operand that differs from the one before.
std::string name_before_shape(const Arguments& arguments, const Variety& variety) {
  std::string name(RoutineName(arguments.routine, arguments.variant.precision).text());
  name.resize(std::min(name.size(), name.find("_v2")));
  if (!variety.format.empty()) name.append(" ").append(variety.format);
  const DataType* last = nullptr;
  for (const DataType* type : variety.types) {
    if (type == nullptr || type == last) continue;
    name.append(last == nullptr ? " " : "/").append(type->name);
    last = type;
  }
  return name;
}

std::string_view region_name(const Arguments& arguments, const Description& call) {
  ShapeNames& names = names_by_routine[&arguments.routine - routines].find_or_add(
      {arguments.variant.precision, call.variety}, [&] {
        if (arguments.routine.form == Form::sparse_solve) {
          warn(
              "The work of a sparse triangular solve counts every stored entry. Its rates are too "
              "high if the matrix holds both triangles, as an incomplete LU may.");
        }
        // No precision is declared, as the only peaks that a report could use are the host's.
        return ShapeNames(name_before_shape(arguments, call.variety), "");
      });
  return names.find(call.shape, [&] { return call.work; }).name;
}

Description describe(const Arguments& arguments, const VendorLibrary& library) noexcept {
  const Api api = arguments.routine.api();
  if (api == Api::cublas_lt) return describe_matmul(arguments, library);
  if (api == Api::cusparse || api == Api::hipsparse) return describe_sparse(arguments, library);
  return describe_dense(arguments);
}

Lane lane_for(const Arguments& arguments, const VendorLibrary& library, Profiler& profiler) {
  const auto untimed = [&](const char* reason) {
    return untimed_lane(profiler, {ClockStatus::Code::declined, "", reason});
  };
  void* const handle = arguments.get<void*>('h');
  void* stream = arguments.has('s') ? arguments.get<void*>('s') : nullptr;
  if (handle == nullptr || (!arguments.has('s') && library.get_stream(handle, &stream) != 0)) {
    return untimed("their library's handle was not valid");
  }
  const ProgramRuntime* const runtime = library.runtime(library);
  if (runtime == nullptr) return untimed("no GPU driver that laptime can follow was loaded");
  return lane_of(profiler, *runtime, stream);
}

bool begin_routine(Call& call) noexcept try {
  if (library_call::is_nested(call)) return false;
  const Arguments arguments(call);
  const VendorLibrary& library = library_of(*call.slot.library, arguments.routine.api());
  Profiler* const recording = library.is_usable ? profiler() : nullptr;
  if (recording == nullptr) return false;
  read_finished_events_if_due();
  const Description description = describe(arguments, library);
  const Lane lane = lane_for(arguments, library, *recording);
  call.work = lane.name() != captured_lane_name ? description.work : Work{};
  return library_call::begin(call, lane, region_name(arguments, description));
} catch (const std::exception&) {
  return false;  // Memory or lane names have run out.
}

bool before_gpu_call(Call& call) noexcept {
  const detail::KeptErrno kept;
  const std::size_t index = call.slot.routine.index;
  if (index < first_ending) return begin_routine(call);
  if (index < look_up) {
    prepare_for(endings[index - first_ending], call.argument<Word>(0));
    return false;
  }
  if (index == destroy_sparse_matrix) forget_sparse_matrix(call.argument<void*>(0));
  return index != destroy_sparse_matrix;
}

void after_gpu_call(Call& call, Word result) noexcept {
  const detail::KeptErrno kept;
  const bool succeeded = static_cast<std::int32_t>(result) == 0;
  if (call.slot.routine.index < first_ending) return library_call::end_on_lane(call, succeeded);
  if (!succeeded || call.argument<void*>(0) == nullptr) return;
  if (call.slot.routine.index != look_up) return remember_sparse_matrix(call);
  if (void** const function = call.argument<void**>(1)) {
    follow_looked_up(call.argument<const char*>(0), *function);
  }
}

}  // namespace
}  // namespace gpu

const Hooks gpu_hooks{gpu::before_gpu_call, gpu::after_gpu_call};

}  // namespace laptime::attach
