target_sources(laptime_profiling PRIVATE
  diff_json.cpp
  diff_markdown.cpp
  diff_table.cpp
  diff_text.cpp)
