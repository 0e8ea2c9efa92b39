if(NOT TARGET laptime_cupti_headers)
  return()
endif()

add_library(laptime_trace_cost_main OBJECT trace_cost.cpp)
laptime_benchmark_options(laptime_trace_cost_main)
target_link_libraries(laptime_trace_cost_main PRIVATE laptime_cuda_headers)

add_executable(laptime_trace_cost)
target_link_libraries(laptime_trace_cost PRIVATE laptime_trace_cost_main laptime::executors laptime_spin)

# The figures mean nothing on the simulated device, but the code gets run.
if(TARGET laptime_simulated_cupti)
  add_executable(laptime_simulated_trace_cost)
  target_link_libraries(laptime_simulated_trace_cost PRIVATE laptime_trace_cost_main laptime_simulated)
  # The simulated CUPTI is opened at run time, and finds the simulated runtime in the program.
  set_target_properties(laptime_simulated_trace_cost PROPERTIES ENABLE_EXPORTS ON)
  add_test(NAME SimulatedTraceCost COMMAND laptime_simulated_trace_cost)
  set_tests_properties(SimulatedTraceCost PROPERTIES
    ENVIRONMENT LAPTIME_CUPTI_LIBRARY=$<TARGET_FILE:laptime_simulated_cupti>)
endif()
