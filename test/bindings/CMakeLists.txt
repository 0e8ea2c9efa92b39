# Programs of their own, since a C program has no other copy of laptime beside liblaptime.
function(laptime_add_c_tests target)
  add_executable(${target} ${ARGN})
  laptime_compile_options(${target})
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/test)
  target_compile_definitions(${target} PRIVATE ${LAPTIME_BACKEND_DEFINITIONS})
  target_link_libraries(${target} PRIVATE laptime::c GTest::gtest_main Threads::Threads)
  laptime_discover_tests(${target})
endfunction()

laptime_add_c_tests(laptime_c_tests handles_test.cpp regions_test.cpp reports_test.cpp)

laptime_add_c_tests(laptime_mixed_tests mixed_test.cpp)
target_link_libraries(laptime_mixed_tests PRIVATE laptime::profiling)

if(TARGET laptime_simulated)
  laptime_add_c_tests(laptime_c_simulated_tests gpu_simulated_test.cpp)
  foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
    target_sources(laptime_c_simulated_tests PRIVATE $<TARGET_OBJECTS:laptime_test_${vendor}>)
  endforeach()
  target_link_libraries(laptime_c_simulated_tests PRIVATE
    laptime_simulated laptime::profiling laptime_executors_internals)
  # The vendors' modules then call the simulated runtime in place of the one that they link.
  set_target_properties(laptime_c_simulated_tests PROPERTIES ENABLE_EXPORTS ON)
endif()

if(TARGET laptime::fortran)
  set(strict -std=f2018 -Wall -Wextra $<$<BOOL:${LAPTIME_WERROR}>:-Werror>)
  add_executable(laptime_fortran_tests fortran_test.f90)
  foreach(target laptime_fortran laptime_fortran_tests)
    target_compile_options(${target} PRIVATE "$<$<Fortran_COMPILER_ID:GNU>:${strict}>")
  endforeach()
  target_link_libraries(laptime_fortran_tests PRIVATE laptime::fortran)
  # The C++ compiler's flags may name a sanitizer, whose runtime liblaptime then needs.
  set_target_properties(laptime_fortran_tests PROPERTIES LINKER_LANGUAGE CXX)
  add_test(NAME FortranTests COMMAND laptime_fortran_tests)
endif()
