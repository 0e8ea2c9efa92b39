target_sources(laptime_tests PRIVATE file_test.cpp)
