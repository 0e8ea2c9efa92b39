# A library, so that the tests can call it. It is not installed, and needs no executor.
add_library(laptime_kept_peaks STATIC callers.cpp peak_finder.cpp peak_store.cpp process_peaks.cpp)
laptime_compile_options(laptime_kept_peaks)
target_include_directories(laptime_kept_peaks PUBLIC ..)
target_link_libraries(laptime_kept_peaks
  PUBLIC laptime::profiling laptime_profiling_internals
  PRIVATE fmt::fmt Threads::Threads)
