# The GPU family: its table against the vendors' headers and libraries, and its calls on simulated
# drivers. The subjects stay out of bin/, where nothing else must find their libcuda.so.1.

# Only `./dev gpu-check` can run this one.
if(TARGET laptime_attach_cuda AND TARGET CUDA::cudart_static)
  add_executable(resetting_cuda_subject resetting_cuda_subject.cpp)
  laptime_compile_options(resetting_cuda_subject)
  target_link_libraries(resetting_cuda_subject PRIVATE CUDA::cublas CUDA::cudart_static)
endif()

# The CUDA tests use the newest routines of each library, and cuSOLVER's header.
set(tests_cuda OFF)
if(TARGET laptime_attach_cuda AND TARGET CUDA::cusolver AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  set(tests_cuda ON)
elseif(TARGET laptime_attach_cuda)
  message(STATUS "laptime: `laptime run` is not tested on CUDA, for which it needs 12.8 and cuSOLVER")
endif()
if(NOT tests_cuda AND NOT LAPTIME_WITH_HIP)
  return()
endif()

laptime_add_attach_tests(laptime_simulated_run_gpu_tests calls_test.cpp headers_test.cpp)
set(tests laptime_simulated_run_gpu_tests)

function(laptime_gpu_subject_options target)
  laptime_compile_options(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/test)
  target_compile_options(${target} PRIVATE -O0 -fno-sanitize=all)
  # The simulated libraries call nothing in the real ones, but laptime looks there.
  target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:--no-as-needed)
  target_link_libraries(${target} PRIVATE ${ARGN} Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_dependencies(${tests} ${target})
endfunction()

# Preprocesses a vendor's headers into <vendor>.declarations.
function(laptime_add_declarations vendor)
  list(TRANSFORM ARGN PREPEND "-include;" OUTPUT_VARIABLE headers)
  set(folders "$<TARGET_PROPERTY:laptime_${vendor}_headers,INTERFACE_INCLUDE_DIRECTORIES>")
  add_custom_command(OUTPUT ${vendor}.declarations
    COMMAND ${CMAKE_CXX_COMPILER} -E -P -xc++ -D__HIP_PLATFORM_AMD__ "-I$<JOIN:${folders},;-I>"
            ${headers} /dev/null -o ${vendor}.declarations
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${tests} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${vendor}.declarations)
endfunction()

set(simulated ${PROJECT_SOURCE_DIR}/test/simulated)
add_library(simulated_gpu SHARED simulated_sleep.cpp
  ${simulated}/runtime.cpp ${simulated}/runtime_events.cpp ${simulated}/runtime_streams.cpp)
laptime_gpu_subject_options(simulated_gpu)
set(real_libraries "")

if(tests_cuda)
  laptime_add_declarations(cuda cublas_v2.h cublasLt.h cusolverDn.h cusparse.h)
  foreach(library cuda_driver cublas cusolver cusparse)
    list(APPEND real_libraries $<TARGET_FILE:CUDA::${library}>)
  endforeach()

  add_library(simulated_driver SHARED simulated_driver.cpp)
  laptime_gpu_subject_options(simulated_driver simulated_gpu laptime_cuda_headers)
  target_link_options(simulated_driver PRIVATE LINKER:-Bsymbolic)
  set_target_properties(simulated_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
  add_library(simulated_cuda_libraries SHARED simulated_cuda_libraries.cpp)
  laptime_gpu_subject_options(simulated_cuda_libraries simulated_gpu CUDA::cublasLt CUDA::cusparse)

  add_executable(cuda_subject cuda_subject.cpp)
  laptime_gpu_subject_options(cuda_subject
    simulated_cuda_libraries simulated_driver simulated_gpu CUDA::cublasLt CUDA::cusparse)
  # Unlike a RUNPATH, an RPATH comes before a real driver in LD_LIBRARY_PATH.
  target_link_options(cuda_subject PRIVATE LINKER:--disable-new-dtags)
  target_compile_definitions(cuda_subject PRIVATE DISABLE_CUSPARSE_DEPRECATED)
  add_executable(real_cuda_subject real_cuda_subject.cpp)
  laptime_gpu_subject_options(real_cuda_subject CUDA::cublas CUDA::cusparse)
endif()

if(LAPTIME_WITH_HIP)
  laptime_add_declarations(hip hipsparse/hipsparse.h)
  list(APPEND real_libraries $<TARGET_FILE:laptime::hip_sparse> $<TARGET_FILE:laptime::hip_runtime>)

  add_library(simulated_hip SHARED simulated_hip_libraries.cpp ${simulated}/runtime_api.cpp)
  laptime_gpu_subject_options(simulated_hip simulated_gpu laptime_hip_headers laptime::hip_sparse)
  target_include_directories(simulated_hip PRIVATE ${PROJECT_SOURCE_DIR}/executors/src)
  set_target_properties(simulated_hip PROPERTIES UNITY_BUILD OFF)
  add_executable(hip_subject hip_subject.cpp)
  laptime_gpu_subject_options(hip_subject simulated_hip simulated_gpu laptime_hip_headers laptime::hip_sparse)
  target_compile_options(hip_subject PRIVATE -Wno-deprecated-declarations)
endif()

list(JOIN real_libraries ":" real_libraries)
target_compile_definitions(${tests} PRIVATE
  LAPTIME_TESTS_CUDA=$<BOOL:${tests_cuda}>
  LAPTIME_GPU_SUBJECTS="${CMAKE_CURRENT_BINARY_DIR}"
  LAPTIME_REAL_GPU_LIBRARIES="${real_libraries}")
target_link_libraries(${tests} PRIVATE ${CMAKE_DL_LIBS})
