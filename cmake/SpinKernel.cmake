# laptime_spin: a kernel of known duration, for the tests and the benchmarks.
add_library(laptime_spin STATIC)
target_include_directories(laptime_spin PRIVATE ${PROJECT_SOURCE_DIR}/test)
target_link_libraries(laptime_spin PRIVATE laptime_executors_internals laptime::executors)
set_target_properties(laptime_spin PROPERTIES LINKER_LANGUAGE CXX)
foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
  laptime_add_gpu_source(laptime_spin ${vendor} ${PROJECT_SOURCE_DIR}/test/support/spin.cu)
  target_link_libraries(laptime_spin PUBLIC ${LAPTIME_${vendor}_RUNTIME})
endforeach()
