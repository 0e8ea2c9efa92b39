# A user's project, which ./check builds outside the checkout. It fetches laptime if LAPTIME_URL is
# set, and else finds it installed.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(LAPTIME_URL)
  include(FetchContent)
  FetchContent_Declare(laptime GIT_REPOSITORY ${LAPTIME_URL} GIT_TAG main)
  FetchContent_MakeAvailable(laptime)
else()
  find_package(laptime 0.1 REQUIRED OPTIONAL_COMPONENTS mpi opencl)
endif()

add_executable(timing_only timing_only.cpp)
target_link_libraries(timing_only PRIVATE laptime::executors)

if(TARGET laptime::laptime)
  add_executable(main_job timer.cpp)
  target_link_libraries(main_job PRIVATE laptime::laptime)
  add_executable(written_for_0_1 EXCLUDE_FROM_ALL consumer.cpp)
  target_link_libraries(written_for_0_1 PRIVATE laptime::laptime)
endif()

if(laptime_mpi_FOUND)
  find_package(Threads REQUIRED)
  add_executable(with_mpi EXCLUDE_FROM_ALL halo_exchange.cpp)
  target_link_libraries(with_mpi PRIVATE laptime::profiling laptime::mpi Threads::Threads)
endif()

if(laptime_opencl_FOUND)
  foreach(version 110 300)
    add_executable(with_opencl_${version} EXCLUDE_FROM_ALL with_opencl.cpp)
    target_compile_definitions(with_opencl_${version} PRIVATE CL_TARGET_OPENCL_VERSION=${version})
    target_link_libraries(with_opencl_${version} PRIVATE laptime::opencl)
  endforeach()
endif()
