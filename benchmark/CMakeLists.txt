find_package(Eigen3 CONFIG QUIET)

function(laptime_benchmark_options target)
  laptime_compile_options(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/core/include ${PROJECT_SOURCE_DIR}/test)
  target_compile_definitions(${target} PRIVATE ${LAPTIME_BACKEND_DEFINITIONS})
  target_link_libraries(${target} PRIVATE laptime::profiling laptime_profiling_internals
    laptime_executors_internals benchmark::benchmark fmt::fmt OpenMP::OpenMP_CXX)
endfunction()

add_library(laptime_benchmarks_common OBJECT
  attached.cpp files.cpp long_jobs.cpp main.cpp regions.cpp solvers.cpp)
laptime_benchmark_options(laptime_benchmarks_common)
target_compile_definitions(laptime_benchmarks_common PRIVATE
  LAPTIME_HAS_EIGEN=$<BOOL:${Eigen3_FOUND}> LAPTIME_HAS_CLI=$<BOOL:${LAPTIME_BUILD_CLI}>)
target_link_libraries(laptime_benchmarks_common PRIVATE $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen>)
set(objects $<TARGET_OBJECTS:laptime_benchmarks_common>)

add_library(laptime_benchmarks_bindings STATIC bindings.cpp)
add_executable(laptime_unprofiled_calls unprofiled_calls.cpp)
add_dependencies(laptime_benchmarks_bindings laptime_unprofiled_calls)
laptime_benchmark_options(laptime_benchmarks_bindings)
laptime_compile_options(laptime_unprofiled_calls)
if(TARGET laptime::fortran)
  add_library(laptime_benchmarks_fortran STATIC bindings.f90)
  target_link_libraries(laptime_benchmarks_fortran PRIVATE laptime::fortran)
endif()
foreach(target laptime_benchmarks_bindings laptime_unprofiled_calls)
  target_link_libraries(${target} PRIVATE laptime::c $<TARGET_NAME_IF_EXISTS:laptime_benchmarks_fortran>)
  target_compile_definitions(${target} PRIVATE LAPTIME_HAS_FORTRAN=$<TARGET_EXISTS:laptime::fortran>)
endforeach()

foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
  add_library(laptime_benchmarks_${vendor} OBJECT gpu.cpp gpu_calls.cpp)
  laptime_benchmark_options(laptime_benchmarks_${vendor})
  target_link_libraries(laptime_benchmarks_${vendor} PRIVATE laptime_${vendor}_headers)
  list(APPEND objects $<TARGET_OBJECTS:laptime_benchmarks_${vendor}>)
endforeach()

add_executable(laptime_benchmarks ${objects})
laptime_benchmark_options(laptime_benchmarks)
target_link_libraries(laptime_benchmarks PRIVATE laptime_benchmarks_bindings laptime::laptime
  $<TARGET_NAME_IF_EXISTS:laptime_spin>)

if(LAPTIME_BUILD_CLI)
  add_library(laptime_empty_blas SHARED empty_blas.cpp)
  add_executable(laptime_blas_calls blas_calls.cpp)
  laptime_compile_options(laptime_empty_blas)
  laptime_compile_options(laptime_blas_calls)
  target_link_libraries(laptime_blas_calls PRIVATE laptime_empty_blas)
  set_target_properties(laptime_empty_blas laptime_blas_calls PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin BUILD_RPATH_USE_ORIGIN ON)
  add_dependencies(laptime_benchmarks laptime_blas_calls laptime_cli)
endif()

if(LAPTIME_BUILD_CLI)
  # It is run thousands of times, so it links no GPU library, which would take longer to load than it runs.
  add_executable(laptime_diff_trials diff_trials.cpp)
  laptime_compile_options(laptime_diff_trials)
  target_link_libraries(laptime_diff_trials PRIVATE laptime::profiling fmt::fmt nlohmann_json::nlohmann_json)
  add_dependencies(laptime_diff_trials laptime_cli)
endif()

include(trace_cost.cmake)

if(LAPTIME_WITH_OPENCL)
  add_executable(laptime_opencl_slowdown opencl_slowdown.cpp ../test/opencl/device.cpp)
  laptime_compile_options(laptime_opencl_slowdown)
  target_include_directories(laptime_opencl_slowdown PRIVATE ${PROJECT_SOURCE_DIR}/test)
  target_compile_definitions(laptime_opencl_slowdown PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(laptime_opencl_slowdown PRIVATE laptime::opencl fmt::fmt)
  add_dependencies(laptime_benchmarks laptime_opencl_slowdown) # So that ./dev bench builds it.
endif()

# The figures mean nothing there, but the GPU benchmarks' code gets run.
if(TARGET laptime_simulated)
  add_executable(laptime_simulated_benchmarks ${objects})
  laptime_benchmark_options(laptime_simulated_benchmarks)
  target_link_libraries(laptime_simulated_benchmarks PRIVATE laptime_benchmarks_bindings laptime_simulated)
  add_test(NAME SimulatedBenchmarks
           COMMAND laptime_simulated_benchmarks "--benchmark_filter=^(cuda|hip)/(bare|region|call|wait|gap|timer|small)")
endif()
