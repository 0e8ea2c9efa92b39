# Tests of `laptime run`. They start the program on small subjects and read what it saved.

add_library(laptime_attach_test_support OBJECT profiled.cpp ../support/checks.cpp)
laptime_suite_options(laptime_attach_test_support)

function(laptime_add_attach_tests target)
  add_executable(${target} ${ARGN})
  laptime_suite_options(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/attach/src)
  target_link_libraries(${target} PRIVATE laptime_attach_test_support GTest::gtest_main)
  add_dependencies(${target} laptime_cli)
  laptime_discover_tests(${target})
endfunction()

add_subdirectory(subjects)
laptime_add_attach_tests(laptime_run_tests blas_test.cpp linking_test.cpp unnoticed_test.cpp)
add_dependencies(laptime_run_tests laptime_subjects laptime_linking_subject)
target_compile_definitions(laptime_run_tests PRIVATE LAPTIME_MODULES="${LAPTIME_BUILT_MODULES}")
add_subdirectory(connectors)
add_subdirectory(gpu)
