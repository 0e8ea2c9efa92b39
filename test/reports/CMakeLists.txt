target_sources(laptime_tests PRIVATE diff_test.cpp small_stack_test.cpp table_test.cpp)
