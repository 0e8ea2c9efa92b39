# Builds <name>.cpp against `libraries`. As a test, it must succeed and print something like
# `expected`.
function(laptime_add_example name expected)
  add_executable(example_${name} ${name}.cpp)
  laptime_compile_options(example_${name})
  target_link_libraries(example_${name} PRIVATE ${ARGN})
  set(check ${CMAKE_COMMAND} "-Dexpected=${expected}" -P ${CMAKE_CURRENT_SOURCE_DIR}/check_output.cmake --)
  if(NOT LAPTIME_BUILD_TESTS)
    return()
  elseif(laptime::mpi IN_LIST ARGN)
    laptime_add_mpi_test(Examples.${name} example_${name} ${check})
  else()
    add_test(NAME Examples.${name} COMMAND ${check} $<TARGET_FILE:example_${name}>)
  endif()
endfunction()

function(laptime_leave_out_example name package)
  if(LAPTIME_WERROR)
    message(SEND_ERROR "laptime: the ${name} example needs ${package}. With LAPTIME_WERROR none may "
                       "be left out: install it, or set LAPTIME_BUILD_EXAMPLES=OFF.")
  else()
    message(STATUS "laptime: leaving out the ${name} example, which needs ${package}")
  endif()
endfunction()

laptime_add_example(timer "^[0-9.]+ ms" laptime::laptime)
laptime_add_example(own_executor "Device.*slow task +5 +([1-9][0-9][0-9] ms|[0-9.]+ s)"
                    laptime::profiling Threads::Threads)

find_package(Eigen3 CONFIG QUIET)
if(Eigen3_FOUND)
  laptime_add_example(eigen "GB/s.*Eigen CG +3 " laptime::executors Eigen3::Eigen)
else()
  laptime_leave_out_example(eigen "Eigen (libeigen3-dev)")
endif()

find_package(benchmark CONFIG QUIET)
if(TARGET benchmark::benchmark)
  laptime_add_example(google_benchmark "sparse_product/256/manual_time +[0-9]"
                      laptime::laptime benchmark::benchmark)
else()
  laptime_leave_out_example(google_benchmark "Google Benchmark (libbenchmark-dev)")
endif()

if(LAPTIME_WITH_MPI)
  laptime_add_example(halo_exchange
    "4/4.*Total heat: 6000000.00.Rank 0 spent [0-9.]+ ms in 50 exchanges on the lane halo, and waited [0-9]"
    laptime::profiling laptime::mpi Threads::Threads)
endif()

if(TARGET CUDA::cublas AND LAPTIME_WITH_CUDA)
  add_executable(example_own_cuda_kernels)
  laptime_add_gpu_source(example_own_cuda_kernels cuda own_cuda_kernels.cu)
  target_link_libraries(example_own_cuda_kernels PRIVATE laptime::executors CUDA::cublas CUDA::cudart)
endif()

if(LAPTIME_WITH_HIP)
  add_executable(example_own_hip_kernels)
  laptime_add_gpu_source(example_own_hip_kernels hip own_hip_kernels.hip)
  set_target_properties(example_own_hip_kernels PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(example_own_hip_kernels PRIVATE laptime::executors laptime::hip_runtime)
endif()

if(LAPTIME_BUILD_TESTS)
  add_test(NAME Examples.TheReadmeShowsTheTimerExample
           COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/check_readme.cmake)
endif()
