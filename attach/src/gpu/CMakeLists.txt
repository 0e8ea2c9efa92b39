# The GPU libraries' routines. Only those whose headers the build has are wrapped, and no vendor's
# library is linked.

set(with_cuda OFF)
if(LAPTIME_WITH_CUDA AND TARGET CUDA::cublasLt)
  set(with_cuda ON)
endif()
set(vendors LAPTIME_ATTACH_CUDA=$<BOOL:${with_cuda}> LAPTIME_ATTACH_HIP=$<BOOL:${LAPTIME_WITH_HIP}>)

target_sources(laptime_audit PRIVATE names.cpp)
target_sources(laptime_attach PRIVATE
  calls.cpp dense_calls.cpp look_up.cpp reading.cpp sparse_calls.cpp sparse_matrix.cpp
  stream_clock.cpp stream_lanes.cpp)
target_compile_definitions(laptime_audit PRIVATE ${vendors})
target_compile_definitions(laptime_attach PRIVATE ${vendors})

# The two vendors' headers cannot meet in one file, not even in a unity build.
function(laptime_attach_vendor vendor)
  add_library(laptime_attach_${vendor} OBJECT ${vendor}.cpp)
  laptime_attach_options(laptime_attach_${vendor})
  laptime_attached_code_options(laptime_attach_${vendor})
  target_include_directories(laptime_attach_${vendor} PRIVATE ..)
  target_link_libraries(laptime_attach_${vendor} PRIVATE laptime_${vendor}_headers)
  set_target_properties(laptime_attach_${vendor} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_sources(laptime_attach PRIVATE $<TARGET_OBJECTS:laptime_attach_${vendor}>)
endfunction()

if(with_cuda)
  laptime_attach_vendor(cuda)
endif()
if(LAPTIME_WITH_HIP)
  laptime_attach_vendor(hip)
endif()
