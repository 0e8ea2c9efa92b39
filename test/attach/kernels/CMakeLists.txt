# `laptime run --kernels`, on a program that holds a simulated runtime and CUPTI.

if(NOT TARGET laptime_cupti_headers OR NOT LAPTIME_NVTX_INCLUDE_DIR)
  return()
endif()

set(simulated ${PROJECT_SOURCE_DIR}/test/simulated)
add_executable(simulated_kernels_subject kernels_subject.cpp ${simulated}/cupti.cpp
  ${simulated}/cupti_api.cpp ${simulated}/runtime.cpp ${simulated}/runtime_events.cpp
  ${simulated}/runtime_streams.cpp)
laptime_subject_options(simulated_kernels_subject)
target_compile_options(simulated_kernels_subject PRIVATE -O0)
target_compile_definitions(simulated_kernels_subject PRIVATE LAPTIME_HAS_NVTX=0)
target_include_directories(simulated_kernels_subject PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_include_directories(simulated_kernels_subject SYSTEM PRIVATE ${LAPTIME_NVTX_INCLUDE_DIR})
target_link_libraries(simulated_kernels_subject PRIVATE laptime_cupti_headers Threads::Threads)
set_target_properties(simulated_kernels_subject PROPERTIES ENABLE_EXPORTS ON)

laptime_add_attach_tests(laptime_simulated_run_kernels_tests kernels_test.cpp)
add_dependencies(laptime_simulated_run_kernels_tests simulated_kernels_subject)
