set(programs laptime_tests)
if(TARGET laptime_simulated_tests)
  list(APPEND programs laptime_simulated_tests)
  target_sources(laptime_simulated_tests PRIVATE ../executors/fork_simulated_test.cpp)
  # The library finds cudaProfilerStart by name, and the simulated CUPTI the simulated clock.
  set_target_properties(laptime_simulated_tests PROPERTIES ENABLE_EXPORTS ON)
endif()

target_sources(laptime_suites PRIVATE activity_test.cpp fixture.cpp)
target_sources(laptime_tests PRIVATE launches_test.cpp summary_test.cpp)
if(LAPTIME_BUILD_CLI)
  target_sources(laptime_tests PRIVATE solve_option_test.cpp)
endif()
foreach(target laptime_suites ${programs})
  target_compile_definitions(${target} PRIVATE LAPTIME_HAS_CUPTI=$<TARGET_EXISTS:laptime_cupti_headers>)
endforeach()

add_test(NAME GpuCheckScript COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-gpu-script)

if(NOT TARGET laptime_cupti_headers)
  return()
endif()

target_sources(laptime_suites PRIVATE attribution_test.cpp kernel_test.cpp region_kernels_test.cpp
  sharing_test.cpp)
target_sources(laptime_tests PRIVATE decoder_test.cpp loading_test.cpp)
target_sources(laptime_simulated_tests PRIVATE activity_simulated_test.cpp)

# Shared, since NVTX opens its listener by path. laptime takes it for the program's own CUPTI.
add_library(laptime_simulated_cupti SHARED ../simulated/cupti.cpp ../simulated/cupti_api.cpp)
laptime_compile_options(laptime_simulated_cupti)
target_include_directories(laptime_simulated_cupti PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(laptime_simulated_cupti PRIVATE Threads::Threads)
target_link_libraries(laptime_simulated_tests PRIVATE laptime_simulated_cupti)

foreach(target laptime_suites laptime_simulated_cupti ${programs})
  target_include_directories(${target} SYSTEM PRIVATE
    ${LAPTIME_CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})
endforeach()

if(LAPTIME_NVTX_INCLUDE_DIR)
  target_sources(laptime_suites PRIVATE nvtx_test.cpp)
  if(LAPTIME_BUILD_CLI)
    target_sources(laptime_suites PRIVATE nvtx_under_run_test.cpp)
  endif()
  target_link_libraries(laptime_suites PUBLIC ${CMAKE_DL_LIBS})
  foreach(target laptime_suites laptime_simulated_cupti)
    target_include_directories(${target} SYSTEM PRIVATE ${LAPTIME_NVTX_INCLUDE_DIR})
  endforeach()
endif()
target_compile_definitions(laptime_simulated_cupti PRIVATE
  LAPTIME_HAS_NVTX=$<BOOL:${LAPTIME_NVTX_INCLUDE_DIR}>)
