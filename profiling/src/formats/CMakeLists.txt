target_sources(laptime_profiling PRIVATE
  descriptor.cpp
  draft.cpp
  formats.cpp
  json_document.cpp
  json_reader.cpp
  json_writer.cpp
  replace_file.cpp
  save_load.cpp
  trace.cpp)

add_subdirectory(diff)
add_subdirectory(html)
add_subdirectory(text)
