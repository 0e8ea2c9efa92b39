add_executable(laptime_cli
  devices.cpp diff.cpp main.cpp output.cpp parts.cpp problem.cpp progress.cpp report.cpp solve.cpp)
target_sources(laptime_cli PRIVATE installation.cpp signals.cpp
  run/child.cpp run/environment.cpp run/run.cpp run/run_folder.cpp run/watch.cpp)
target_include_directories(laptime_cli PRIVATE . ${PROJECT_SOURCE_DIR}/attach/src)
add_dependencies(laptime_cli laptime_attach laptime_audit)
set_source_files_properties(installation.cpp PROPERTIES
  COMPILE_DEFINITIONS LAPTIME_MODULES_FROM_PROGRAM="../${LAPTIME_MODULE_FOLDER}")
laptime_compile_options(laptime_cli)
target_link_libraries(laptime_cli PRIVATE
  laptime::laptime laptime_profiling_internals CLI11::CLI11 fmt::fmt Threads::Threads)
target_compile_definitions(laptime_cli PRIVATE LAPTIME_VERSION="${PROJECT_VERSION}")
# Parsing the arguments is quick however it is compiled, and optimising CLI11 is slow.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_target_properties(laptime_cli PROPERTIES
  OUTPUT_NAME laptime
  INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR}
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS laptime_cli)
