laptime_add_library(profiling)
target_link_libraries(laptime_profiling PRIVATE
  fmt::fmt simdjson::simdjson Threads::Threads ${CMAKE_DL_LIBS}
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Loading as one vector what was just stored as two numbers stalls a region for longer than it takes.
target_compile_options(laptime_profiling PRIVATE -fno-tree-slp-vectorize)

# NVTX is headers alone, and comes with the CUDA toolkit, as does Nsight.
find_path(LAPTIME_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(LAPTIME_NVTX_INCLUDE_DIR)
  target_include_directories(laptime_profiling SYSTEM PRIVATE ${LAPTIME_NVTX_INCLUDE_DIR})
endif()
set_source_files_properties(src/runtime/listeners/nvtx.cpp PROPERTIES
  COMPILE_DEFINITIONS LAPTIME_HAS_NVTX=$<BOOL:${LAPTIME_NVTX_INCLUDE_DIR}>)

if(LAPTIME_WITH_MPI)
  add_library(laptime_mpi INTERFACE)
  add_library(laptime::mpi ALIAS laptime_mpi)
  target_link_libraries(laptime_mpi INTERFACE laptime::profiling MPI::MPI_CXX)
endif()

if(LAPTIME_WITH_OPENCL)
  add_library(laptime_opencl INTERFACE)
  add_library(laptime::opencl ALIAS laptime_opencl)
  target_link_libraries(laptime_opencl INTERFACE laptime::profiling OpenCL::OpenCL)
endif()

# For laptime's other libraries, its program and its tests. These headers are not installed.
add_library(laptime_profiling_internals INTERFACE)
target_include_directories(laptime_profiling_internals INTERFACE src)

foreach(layer model formats engine runtime)
  add_subdirectory(src/${layer})
endforeach()
