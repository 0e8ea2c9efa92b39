# OpenClClock on a real asynchronous device, under the shared suites and its own.

add_executable(laptime_opencl_tests
  ../executors/lane_shared_test.cpp
  ../executors/timer_test.cpp
  backend.cpp
  clock_test.cpp
  device.cpp
  fixture.cpp
  lane_test.cpp
  span_test.cpp)
laptime_suite_options(laptime_opencl_tests)
target_compile_definitions(laptime_opencl_tests PRIVATE
  CL_TARGET_OPENCL_VERSION=120 LAPTIME_REQUIRES_OPENCL=$<NOT:$<STREQUAL:${LAPTIME_OPENCL},AUTO>>)
target_link_options(laptime_opencl_tests PRIVATE LINKER:--wrap=clFlush)
target_link_libraries(laptime_opencl_tests PRIVATE
  laptime_region_suite laptime::executors laptime::opencl GTest::gtest_main)
laptime_discover_tests(laptime_opencl_tests)
