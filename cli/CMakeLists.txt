# Two programs. `laptime` needs no GPU or OpenMP library, and starts `laptime-solve` for the commands
# that do.

function(laptime_cli_options target)
  laptime_compile_options(${target})
  target_include_directories(${target} PRIVATE .)
  target_link_libraries(${target} PRIVATE
    laptime::profiling laptime_profiling_internals CLI11::CLI11 fmt::fmt Threads::Threads)
endfunction()

function(laptime_install_program target folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX} OUTPUT_VARIABLE place)
  file(RELATIVE_PATH libraries ${place} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH $ORIGIN/${libraries} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} DESTINATION ${folder})
endfunction()

add_library(laptime_cli_common OBJECT exit_status.cpp output.cpp signals.cpp)
laptime_cli_options(laptime_cli_common)

add_subdirectory(peaks)

add_executable(laptime_solve archive.cpp devices.cpp matrix_files.cpp outcome.cpp
  peaks/executor_peaks.cpp problem.cpp progress.cpp solve.cpp solve_main.cpp)
laptime_cli_options(laptime_solve)
target_link_libraries(laptime_solve PRIVATE
  laptime_cli_common laptime_kept_peaks laptime::laptime laptime_core_internals laptime_executors_internals)
if(LAPTIME_WITH_LIBARCHIVE)
  target_link_libraries(laptime_solve PRIVATE LibArchive::LibArchive)
  target_compile_definitions(laptime_solve PRIVATE LAPTIME_HAS_LIBARCHIVE=1)
endif()
set_target_properties(laptime_solve PROPERTIES
  OUTPUT_NAME laptime-solve RUNTIME_OUTPUT_DIRECTORY ${LAPTIME_BUILT_MODULES})
laptime_install_program(laptime_solve ${LAPTIME_MODULE_FOLDER})

add_executable(laptime_cli diff.cpp diff_files.cpp diff_run.cpp installation.cpp main.cpp parts.cpp report.cpp
  run/child.cpp run/environment.cpp run/probe.cpp run/run.cpp run/run_folder.cpp run/watch.cpp)
laptime_cli_options(laptime_cli)
target_include_directories(laptime_cli PRIVATE ${PROJECT_SOURCE_DIR}/attach/src)
target_link_libraries(laptime_cli PRIVATE laptime_cli_common laptime_kept_peaks)
add_dependencies(laptime_cli laptime_attach laptime_audit laptime_solve)
target_compile_definitions(laptime_cli PRIVATE
  LAPTIME_VERSION="${PROJECT_VERSION}" LAPTIME_MODULES_FROM_PROGRAM="${LAPTIME_MODULES_FROM_PROGRAM}")
set_target_properties(laptime_cli PROPERTIES OUTPUT_NAME laptime)
laptime_install_program(laptime_cli ${CMAKE_INSTALL_BINDIR})

# Parsing the arguments is quick however it is compiled, and optimising CLI11 is slow.
set_source_files_properties(main.cpp solve_main.cpp PROPERTIES COMPILE_OPTIONS -O0)
