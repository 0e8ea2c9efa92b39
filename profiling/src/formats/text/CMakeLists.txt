target_sources(laptime_profiling PRIVATE
  activity_report.cpp
  csv.cpp
  diff_table.cpp
  grid.cpp
  table.cpp)
