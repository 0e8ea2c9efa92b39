# Three programs: laptime_tests on the real backends; laptime_simulated_tests, in which the very
# same library objects meet a simulated runtime; and laptime_virtual_tests, in virtual/. The suites
# in `every_backend` are in the first two, and the region suite is in all three.

include(GoogleTest)

set(every_backend
  core/hard_solve_test.cpp
  core/solver_test.cpp
  executors/lane_shared_test.cpp
  executors/lane_stream_test.cpp
  executors/timer_stream_test.cpp
  executors/timer_test.cpp
  profiling/region_stream_test.cpp)

set(region_suite
  profiling/region_test.cpp
  support/allocations.cpp
  support/checks.cpp
  support/fixture.cpp)

set(real_only
  core/matrix_market_test.cpp
  core/public_matrices_test.cpp
  profiling/clock_status_test.cpp
  profiling/limits_test.cpp
  support/real_backends.cpp)

set(simulated_only
  core/solver_simulated_test.cpp
  executors/environment_simulated_test.cpp
  executors/lane_simulated_test.cpp
  executors/timer_simulated_test.cpp
  executors/vendor_simulated_test.cpp
  profiling/budget_simulated_test.cpp
  profiling/region_simulated_test.cpp
  reports/findings_simulated_test.cpp
  simulated/backends.cpp)

function(laptime_test_options target)
  laptime_compile_options(${target})
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/test
    ${PROJECT_SOURCE_DIR}/core/include
    ${PROJECT_SOURCE_DIR}/profiling/src)
  target_compile_definitions(${target} PRIVATE ${LAPTIME_BACKEND_DEFINITIONS})
  target_link_libraries(${target} PRIVATE laptime::profiling laptime_executors_internals Threads::Threads)
endfunction()

function(laptime_suite_options target)
  laptime_test_options(${target})
  # Optimising the tests themselves would triple their build time.
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE GTest::gtest nlohmann_json::nlohmann_json ZLIB::ZLIB)
endfunction()

function(laptime_discover_tests target)
  gtest_discover_tests(${target} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT 300)
endfunction()

function(laptime_add_test_program target)
  add_executable(${target} ${ARGN})
  laptime_suite_options(${target})
  target_link_libraries(${target} PRIVATE laptime_suites laptime_region_suite GTest::gtest_main)
  foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:laptime_test_${vendor}>)
  endforeach()
  laptime_discover_tests(${target})
endfunction()

add_library(laptime_suites OBJECT ${every_backend})
laptime_suite_options(laptime_suites)
add_library(laptime_region_suite OBJECT ${region_suite})
laptime_suite_options(laptime_region_suite)

foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
  add_library(laptime_test_${vendor} OBJECT support/gpu.cpp)
  laptime_test_options(laptime_test_${vendor})
  target_link_libraries(laptime_test_${vendor} PRIVATE laptime_${vendor}_headers)
endforeach()

laptime_add_test_program(laptime_tests ${real_only})
target_link_libraries(laptime_tests PRIVATE laptime::laptime)

if(LAPTIME_BUILD_CLI)
  target_sources(laptime_tests PRIVATE cli/files_test.cpp cli/program_test.cpp cli/report_test.cpp)
  target_sources(laptime_tests PRIVATE cli/gate_test.cpp cli/solve_test.cpp)
  set_source_files_properties(cli/solve_test.cpp PROPERTIES
    COMPILE_DEFINITIONS LAPTIME_HAS_LIBARCHIVE=$<BOOL:${LAPTIME_WITH_LIBARCHIVE}>)
endif()

if(LAPTIME_WITH_MPI)
  add_executable(laptime_mpi_tests mpi/gather_test.cpp support/checks.cpp)
  laptime_suite_options(laptime_mpi_tests)
  target_link_libraries(laptime_mpi_tests PRIVATE laptime::executors laptime::mpi)
  laptime_add_mpi_test(MpiTests laptime_mpi_tests)
endif()

if(LAPTIME_GPU_VENDORS)
  target_link_libraries(laptime_tests PRIVATE laptime_spin)

  # The libraries on the simulated runtime. Nothing links the vendors', so no call can slip through.
  add_library(laptime_simulated STATIC
    simulated/runtime.cpp simulated/runtime_events.cpp simulated/runtime_streams.cpp
    ${LAPTIME_EXECUTORS_OBJECTS} ${LAPTIME_CORE_OBJECTS})
  laptime_test_options(laptime_simulated)
  target_link_libraries(laptime_simulated PRIVATE fmt::fmt OpenMP::OpenMP_CXX ZLIB::ZLIB ${CMAKE_DL_LIBS})

  foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
    add_library(laptime_simulated_${vendor} OBJECT
      simulated/kernels.cpp simulated/peak_kernels.cpp simulated/runtime_api.cpp simulated/sparse_api.cpp)
    laptime_test_options(laptime_simulated_${vendor})
    target_include_directories(laptime_simulated_${vendor} PRIVATE ${PROJECT_SOURCE_DIR}/core/src)
    target_link_libraries(laptime_simulated_${vendor} PRIVATE laptime_${vendor}_headers)
    target_sources(laptime_simulated PRIVATE $<TARGET_OBJECTS:laptime_simulated_${vendor}>)
  endforeach()

  laptime_add_test_program(laptime_simulated_tests ${simulated_only})
  target_link_libraries(laptime_simulated_tests PRIVATE laptime_simulated)
endif()

add_subdirectory(activity)
if(LAPTIME_BUILD_CLI)
  add_subdirectory(attach)
endif()
add_subdirectory(bindings)
add_subdirectory(files)
add_subdirectory(markers)
if(LAPTIME_WITH_OPENCL)
  add_subdirectory(opencl)
endif()
add_subdirectory(peaks)
add_subdirectory(release)
add_subdirectory(reports)
add_subdirectory(runtime)
add_subdirectory(virtual)
