laptime_add_objects(laptime_core_common
  src/csr.cpp
  src/host_kernels.cpp
  src/kernels.cpp
  src/matrix_market/fields.cpp
  src/matrix_market/header.cpp
  src/matrix_market/line_reader.cpp
  src/matrix_market/matrix_market.cpp
  src/matrix_market/other_formats.cpp
  src/matrix_market/source.cpp
  src/matrix_market/triplets.cpp
  src/peaks.cpp
  src/poisson.cpp
  src/solvers/analysis.cpp
  src/solvers/bicgstab.cpp
  src/solvers/cg.cpp
  src/solvers/gmres.cpp
  src/solvers/operations.cpp
  src/solvers/solve.cpp
  src/solvers/solver.cpp
  src/solvers/watch.cpp
  src/vector.cpp)
target_link_libraries(laptime_core_common PRIVATE OpenMP::OpenMP_CXX ZLIB::ZLIB)
set(objects $<TARGET_OBJECTS:laptime_core_common>)

# For laptime's program. These headers are not installed.
add_library(laptime_core_internals INTERFACE)
target_include_directories(laptime_core_internals INTERFACE src)

set(vendor_libraries "")
foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
  laptime_add_objects(laptime_core_${vendor} src/gpu/sparse_product.cpp)
  target_link_libraries(laptime_core_${vendor} PRIVATE laptime_${vendor}_headers)
  list(APPEND objects $<TARGET_OBJECTS:laptime_core_${vendor}>)
  list(APPEND vendor_libraries ${LAPTIME_${vendor}_SPARSE} ${LAPTIME_${vendor}_RUNTIME})
endforeach()
set(LAPTIME_CORE_OBJECTS ${objects} PARENT_SCOPE)

laptime_add_library(core ${objects})
target_link_libraries(laptime_core
  PUBLIC laptime::executors
  PRIVATE ${vendor_libraries} fmt::fmt OpenMP::OpenMP_CXX ZLIB::ZLIB
          $<BUILD_INTERFACE:laptime_executors_internals>)
foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
  laptime_add_gpu_source(laptime_core ${vendor} src/gpu/launch.cu)
endforeach()
