# A user's project with one language, C or Fortran, which ../check-bindings builds.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES ${LANGUAGE})

find_package(laptime 0.1 REQUIRED)

if(LANGUAGE STREQUAL "C")
  add_executable(smoother smoother.c)
  target_link_libraries(smoother PRIVATE laptime::c)
else()
  find_package(MPI REQUIRED)
  find_package(OpenMP REQUIRED)
  add_executable(blocks blocks.f90)
  target_link_libraries(blocks PRIVATE laptime::fortran MPI::MPI_Fortran OpenMP::OpenMP_Fortran)
endif()
