target_sources(laptime_profiling PRIVATE
  biased_lock.cpp
  call_tree.cpp
  device_placement.cpp
  estimate.cpp
  host_clock.cpp
  incidents.cpp
  own_cost.cpp
  profiler_state.cpp
  recorder_snapshot.cpp
  recorder_stack.cpp
  recorder_timing.cpp
  sampler.cpp
  span_queue.cpp
  tally.cpp
  timeline_log.cpp
  timer.cpp)
