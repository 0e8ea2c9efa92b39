target_sources(laptime_tests PRIVATE file_test.cpp json_test.cpp saving_test.cpp)
