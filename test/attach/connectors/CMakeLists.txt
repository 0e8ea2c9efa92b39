# Tests of the families ranges, kokkos and mpi. ../check-connectors builds the other programs here.

laptime_add_attach_tests(laptime_connector_tests connectors_test.cpp)
add_dependencies(laptime_connector_tests laptime_subjects annotated_program)
target_compile_definitions(laptime_connector_tests PRIVATE LAPTIME_MODULES="${LAPTIME_BUILT_MODULES}")

function(laptime_add_connector_subject name)
  add_executable(${name} ${name}.cpp)
  laptime_subject_options(${name})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/test)
  target_link_libraries(${name} PRIVATE tiny_blas_plain ${ARGN})
endfunction()

add_library(roctx_stand_in SHARED ../../markers/roctx_stand_in.cpp)
laptime_subject_options(roctx_stand_in)
target_compile_definitions(roctx_stand_in PRIVATE NAME="roctx" HAS_PAUSE=0)
laptime_add_connector_subject(roctx_subject roctx_stand_in)

if(LAPTIME_NVTX_INCLUDE_DIR)
  laptime_add_connector_subject(nvtx_subject Threads::Threads)
  target_include_directories(nvtx_subject SYSTEM PRIVATE ${LAPTIME_NVTX_INCLUDE_DIR})
  add_dependencies(laptime_connector_tests laptime_nvtx_listener)
endif()

add_library(other_kokkos_tool MODULE other_kokkos_tool.cpp)
laptime_subject_options(other_kokkos_tool)
laptime_add_connector_subject(kokkos_gpu_stand_in)

# Debian's Kokkos is part of Trilinos, whose CMake files need far more than Kokkos does.
find_library(LAPTIME_KOKKOS_LIBRARY trilinos_kokkoscore)
find_path(LAPTIME_KOKKOS_INCLUDE_DIR Kokkos_Core.hpp PATH_SUFFIXES trilinos)
if(LAPTIME_KOKKOS_LIBRARY AND LAPTIME_KOKKOS_INCLUDE_DIR)
  laptime_add_connector_subject(kokkos_subject ${LAPTIME_KOKKOS_LIBRARY})
  target_include_directories(kokkos_subject SYSTEM PRIVATE ${LAPTIME_KOKKOS_INCLUDE_DIR})
  target_compile_options(kokkos_subject PRIVATE -O0)
endif()

if(LAPTIME_WITH_MPI)
  laptime_add_connector_subject(mpi_subject MPI::MPI_CXX)
  target_compile_definitions(laptime_connector_tests PRIVATE LAPTIME_MPIEXEC="${MPIEXEC_EXECUTABLE}")
endif()
