target_sources(laptime_profiling PRIVATE
  formats.cpp
  json_reader.cpp
  json_writer.cpp
  replace_file.cpp
  save_load.cpp
  trace.cpp)

add_subdirectory(html)
add_subdirectory(text)
