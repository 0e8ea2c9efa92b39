target_sources(laptime_tests PRIVATE
  answer_test.cpp
  diff_pairs_test.cpp
  diff_test.cpp
  diff_verdict_test.cpp
  history_test.cpp
  lanes_counters_test.cpp
  open_regions_test.cpp
  roofline_test.cpp
  slowdown_test.cpp
  small_stack_test.cpp
  table_test.cpp
  whole_run_test.cpp
  workers_test.cpp)
