target_sources(laptime_profiling PRIVATE
  activity_log.cpp
  destinations.cpp
  environment.cpp
  file_names.cpp
  listeners/external_profiler.cpp
  listeners/markers.cpp
  listeners/nvtx.cpp
  listeners/roctx.cpp
  listeners/running_logs.cpp
  process.cpp
  profiler.cpp
  this_thread.cpp)
