target_sources(laptime_profiling PRIVATE
  activity_report.cpp
  cells.cpp
  csv.cpp
  grid.cpp
  markdown.cpp
  name_data.cpp
  name_table.cpp
  page.cpp
  report.cpp
  section_report.cpp
  side_tables.cpp
  tree_tables.cpp)
