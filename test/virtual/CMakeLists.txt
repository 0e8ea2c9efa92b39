# The profiler on virtual time and fake streams. It needs no GPU toolkit.

add_executable(laptime_virtual_tests
  ../support/fake_clock.cpp
  ../support/virtual_time.cpp
  budget_test.cpp
  budget_trial.cpp
  error_bound_test.cpp
  device_span_test.cpp
  host_time_test.cpp
  lane_test.cpp
  main.cpp
  property_test.cpp
  whole_run_test.cpp
  work_test.cpp)
laptime_suite_options(laptime_virtual_tests)
target_link_libraries(laptime_virtual_tests PRIVATE laptime_region_suite laptime::executors)
laptime_discover_tests(laptime_virtual_tests)
