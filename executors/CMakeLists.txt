# The headers in src/, for the core, tests and benchmarks; they are not installed. To include
# those of gpu_runtime/, also link laptime_<vendor>_headers.
add_library(laptime_executors_internals INTERFACE)
target_include_directories(laptime_executors_internals INTERFACE src include)

laptime_add_objects(laptime_executors_common
  src/backends/backends.cpp src/backends/fork_safety.cpp src/backends/host_device.cpp
  src/probes/host_probes.cpp src/probes/vector_units.cpp
  src/executor.cpp src/tracing/activity_trace.cpp)
# Peaks are kept for the machine, so they must not depend on the type of build.
set_source_files_properties(src/probes/host_probes.cpp src/probes/vector_units.cpp PROPERTIES
  COMPILE_OPTIONS "-O2;-ffp-contract=fast")
target_link_libraries(laptime_executors_common PRIVATE OpenMP::OpenMP_CXX)
set(objects $<TARGET_OBJECTS:laptime_executors_common>)

set(runtimes "")
foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
  laptime_add_objects(laptime_gpu_runtime_${vendor}
    src/gpu_runtime/context_loan.cpp src/gpu_runtime/event_clock.cpp src/gpu_runtime/gpu_device.cpp
    src/gpu_runtime/gpu_probes.cpp)
  target_link_libraries(laptime_gpu_runtime_${vendor} PRIVATE laptime_${vendor}_headers)
  list(APPEND objects $<TARGET_OBJECTS:laptime_gpu_runtime_${vendor}>)
  list(APPEND runtimes ${LAPTIME_${vendor}_RUNTIME})
endforeach()

# Only CUPTI's headers are needed: the library is opened at run time.
set(with_cupti OFF)
if(LAPTIME_WITH_CUDA)
  set(extras ${CUDAToolkit_BIN_DIR}/../extras/CUPTI)
  find_path(LAPTIME_CUPTI_INCLUDE_DIR cupti_activity.h
            HINTS ${CUDAToolkit_INCLUDE_DIRS} ${extras}/include)
  find_path(LAPTIME_CUPTI_LIBRARY_DIR libcupti.so HINTS ${CUDAToolkit_LIBRARY_DIR} ${extras}/lib64)
  if(EXISTS ${LAPTIME_CUPTI_INCLUDE_DIR}/cupti_activity.h)
    set(with_cupti ON)
  else()
    message(STATUS "laptime: building without kernel records: CUPTI's headers were not found")
  endif()
endif()
if(with_cupti)
  add_library(laptime_cupti_headers INTERFACE)
  target_include_directories(laptime_cupti_headers SYSTEM INTERFACE ${LAPTIME_CUPTI_INCLUDE_DIR})
  target_link_libraries(laptime_cupti_headers INTERFACE laptime_cuda_headers)
  laptime_add_objects(laptime_cupti
    src/cupti/buffers.cpp src/cupti/decoder.cpp src/cupti/library.cpp src/cupti/nvtx_listener.cpp
    src/cupti/session.cpp)
  target_link_libraries(laptime_cupti PRIVATE laptime_cupti_headers)
  if(LAPTIME_CUPTI_LIBRARY_DIR)
    target_compile_definitions(laptime_cupti PRIVATE
      LAPTIME_CUPTI_FOLDER="${LAPTIME_CUPTI_LIBRARY_DIR}")
  endif()
else()
  laptime_add_objects(laptime_cupti src/cupti/not_built.cpp)
endif()
list(APPEND objects $<TARGET_OBJECTS:laptime_cupti>)
set(LAPTIME_EXECUTORS_OBJECTS ${objects} PARENT_SCOPE)

laptime_add_library(executors ${objects})
target_link_libraries(laptime_executors
  PUBLIC laptime::profiling
  PRIVATE ${runtimes} fmt::fmt OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
