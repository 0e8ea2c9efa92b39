# Decides which of CUDA, HIP, MPI, OpenCL and libarchive to build with, and sets
#   LAPTIME_WITH_CUDA, LAPTIME_WITH_HIP, LAPTIME_WITH_MPI, LAPTIME_WITH_OPENCL,
#   LAPTIME_WITH_LIBARCHIVE
#   LAPTIME_GPU_VENDORS           the built ones of: cuda hip
#   laptime_<vendor>_headers      a target that selects the vendor in gpu_runtime/runtime.hpp
#   LAPTIME_<vendor>_RUNTIME, LAPTIME_<vendor>_SPARSE   what to link

# Sets LAPTIME_WITH_<feature>. `missing` names what was not found, or is empty.
function(laptime_decide feature missing)
  set(LAPTIME_WITH_${feature} OFF PARENT_SCOPE)
  if(NOT LAPTIME_${feature})
    message(STATUS "laptime: ${feature} is switched off")
  elseif(NOT missing)
    message(STATUS "laptime: building with ${feature}")
    set(LAPTIME_WITH_${feature} ON PARENT_SCOPE)
  elseif(LAPTIME_${feature} STREQUAL "AUTO")
    message(STATUS "laptime: building without ${feature}: ${missing} was not found")
  else()
    message(FATAL_ERROR "LAPTIME_${feature} is ON, but ${missing} was not found")
  endif()
endfunction()

set(LAPTIME_GPU_VENDORS "")

set(missing "")
if(LAPTIME_CUDA)
  find_package(CUDAToolkit 11.4 QUIET)
  if(NOT CUDAToolkit_FOUND)
    set(missing "a CUDA toolkit (11.4 or later)")
  elseif(LAPTIME_BUILD_CORE)
    # nvcc need not be on the PATH, and may not accept this machine's C++ compiler.
    if(NOT DEFINED ENV{CUDACXX} AND CUDAToolkit_NVCC_EXECUTABLE)
      set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
    endif()
    include(CheckLanguage)
    check_language(CUDA)
    if(NOT CMAKE_CUDA_COMPILER)
      set(missing "a working nvcc")
    elseif(NOT TARGET CUDA::cusparse)
      set(missing "cuSPARSE")
    endif()
  endif()
endif()
laptime_decide(CUDA "${missing}")
if(LAPTIME_WITH_CUDA AND LAPTIME_BUILD_CORE)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS}
     AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.23)
    set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "NVIDIA GPUs to compile kernels for")
  endif()
  enable_language(CUDA)
  # CUDA::cudart is linked by name, so that tests can put a simulation in its place.
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
endif()
if(LAPTIME_WITH_CUDA)
  list(APPEND LAPTIME_GPU_VENDORS cuda)
  add_library(laptime_cuda_headers INTERFACE)
  target_include_directories(laptime_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(laptime_cuda_headers INTERFACE LAPTIME_VENDOR_CUDA)
  set(LAPTIME_cuda_RUNTIME CUDA::cudart)
  set(LAPTIME_cuda_SPARSE CUDA::cusparse)
endif()

set(missing "")
if(LAPTIME_HIP)
  include(${CMAKE_CURRENT_LIST_DIR}/HipLibraries.cmake)
  find_program(LAPTIME_HIPCC hipcc HINTS ${LAPTIME_ROCM_HINTS} PATH_SUFFIXES bin)
  find_path(LAPTIME_HIP_INCLUDE_DIR hip/hip_runtime_api.h HINTS ${LAPTIME_ROCM_HINTS}
            PATH_SUFFIXES include)
  if(NOT TARGET laptime::hip_runtime OR NOT LAPTIME_HIP_INCLUDE_DIR)
    set(missing "the HIP runtime (libamdhip64)")
  elseif(LAPTIME_BUILD_CORE AND NOT LAPTIME_HIPCC)
    set(missing "hipcc")
  elseif(LAPTIME_BUILD_CORE AND NOT (TARGET laptime::hip_sparse
                                     AND EXISTS ${LAPTIME_HIP_INCLUDE_DIR}/hipsparse/hipsparse.h))
    set(missing "hipSPARSE")
  endif()
endif()
laptime_decide(HIP "${missing}")
if(LAPTIME_WITH_HIP)
  set(architectures gfx906 gfx908 gfx90a gfx1030)
  file(STRINGS ${LAPTIME_HIP_INCLUDE_DIR}/hip/hip_version.h is_rocm_5 REGEX "HIP_VERSION_MAJOR 5")
  if(NOT is_rocm_5)
    list(APPEND architectures gfx942 gfx1100)
  endif()
  set(CMAKE_HIP_ARCHITECTURES "${architectures}" CACHE STRING "AMD GPUs to compile kernels for")
  list(APPEND LAPTIME_GPU_VENDORS hip)
  add_library(laptime_hip_headers INTERFACE)
  target_include_directories(laptime_hip_headers SYSTEM INTERFACE ${LAPTIME_HIP_INCLUDE_DIR})
  target_compile_definitions(laptime_hip_headers INTERFACE LAPTIME_VENDOR_HIP __HIP_PLATFORM_AMD__)
  set(LAPTIME_hip_RUNTIME laptime::hip_runtime)
  set(LAPTIME_hip_SPARSE laptime::hip_sparse)
endif()

set(missing "")
# Debian's MPI runtime brings mpicxx without the headers, and FindMPI then stops the configuration.
string(CONCAT chosen_mpi "" ${MPI_HOME} ${MPI_ROOT} ${MPI_EXECUTABLE_SUFFIX} ${MPIEXEC_EXECUTABLE}
       $ENV{MPI_HOME} $ENV{MPI_ROOT} $ENV{I_MPI_ROOT})
if(LAPTIME_MPI STREQUAL "AUTO" AND NOT MPI_CXX_COMPILER AND NOT chosen_mpi)
  find_program(laptime_mpi_wrapper mpicxx NO_CACHE)
  if(laptime_mpi_wrapper)
    execute_process(COMMAND ${laptime_mpi_wrapper} -E -xc++ -include mpi.h /dev/null
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(failed)
      set(missing "the mpi.h of ${laptime_mpi_wrapper}")
    endif()
  endif()
endif()
if(LAPTIME_MPI AND NOT missing)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
  if(NOT MPI_CXX_FOUND)
    set(missing "an MPI library")
  endif()
endif()
laptime_decide(MPI "${missing}")

set(missing "")
if(LAPTIME_OPENCL)
  find_package(OpenCL 1.2 QUIET)
  if(NOT OpenCL_FOUND)
    set(missing "an OpenCL library")
  endif()
endif()
laptime_decide(OPENCL "${missing}")

if(LAPTIME_BUILD_CLI)
  set(missing "")
  if(LAPTIME_LIBARCHIVE)
    find_package(LibArchive 3.4 QUIET)
    if(NOT LibArchive_FOUND)
      set(missing "libarchive (3.4 or later)")
    endif()
  endif()
  laptime_decide(LIBARCHIVE "${missing}")
endif()

set(LAPTIME_BACKEND_DEFINITIONS
    LAPTIME_HAS_CUDA=$<BOOL:${LAPTIME_WITH_CUDA}> LAPTIME_HAS_HIP=$<BOOL:${LAPTIME_WITH_HIP}>)

# Compiles `source` with the vendor's GPU compiler into `target`, with the target's include
# folders and definitions.
function(laptime_add_gpu_source target vendor source)
  cmake_path(ABSOLUTE_PATH source)
  cmake_path(GET source STEM stem)
  set(includes "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  if(vendor STREQUAL "cuda")
    target_sources(${target} PRIVATE ${source})
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 17 CUDA_RESOLVE_DEVICE_SYMBOLS OFF)
    set_source_files_properties(${source} PROPERTIES
      COMPILE_DEFINITIONS LAPTIME_VENDOR_CUDA
      COMPILE_OPTIONS "$<$<BOOL:${LAPTIME_WERROR}>:--Werror=all-warnings>")
    return()
  endif()
  # CMake's own HIP language does not accept Debian's layout, whereas hipcc works everywhere.
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}_${stem}.hip.o)
  list(TRANSFORM CMAKE_HIP_ARCHITECTURES PREPEND --offload-arch= OUTPUT_VARIABLE architectures)
  # With /usr/include named, <cmath> no longer finds math.h.
  set(includes "$<FILTER:${includes},EXCLUDE,^/usr/include/?$>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>" LAPTIME_VENDOR_HIP)
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_COMMAND} -E env HIP_PLATFORM=amd ${LAPTIME_HIPCC} ${architectures}
            -x hip -std=c++17 -O3 -fPIC -Wall -Wextra $<$<BOOL:${LAPTIME_WERROR}>:-Werror>
            -Wno-unused-command-line-argument $<$<BOOL:${LAPTIME_HIDES_SYMBOLS}>:-fvisibility=hidden>
            "-I$<JOIN:${includes},;-I>" "-D$<JOIN:${definitions},;-D>"
            -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMENT "Building HIP object ${target}_${stem}.hip.o"
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE ${object})
endfunction()
