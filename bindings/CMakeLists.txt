# liblaptime, the C interface. It is shared in every configuration, so that C and Fortran programs
# need none of its dependencies.

set(module_folder laptime-${PROJECT_VERSION})

function(laptime_bindings_options target)
  laptime_compile_options(${target})
  target_include_directories(${target} PRIVATE src include)
  target_link_libraries(${target} PRIVATE
    laptime::profiling $<BUILD_INTERFACE:laptime_profiling_internals>
    $<BUILD_INTERFACE:laptime_executors_internals> Threads::Threads ${CMAKE_DL_LIBS})
  # Threads' ends and forks run this code, so it is never unloaded.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections
    LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    DEFINE_SYMBOL ""
    INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

add_library(laptime_c SHARED
  src/autosaves.cpp src/calling_thread.cpp src/executor.cpp src/gpu_module.cpp src/handles.cpp
  src/lanes.cpp src/profiles.cpp src/program_copy.cpp src/recording.cpp src/status.cpp
  src/unowned_regions.cpp)
add_library(laptime::c ALIAS laptime_c)
laptime_bindings_options(laptime_c)
target_include_directories(laptime_c INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(laptime_c PRIVATE
  LAPTIME_GPU_VENDORS="$<JOIN:${LAPTIME_GPU_VENDORS},+>" LAPTIME_NO_INLINE
  LAPTIME_MODULE_FOLDER="${module_folder}")
# In a shared library, each use of a thread-local variable would otherwise be a function call.
target_compile_options(laptime_c PRIVATE -ftls-model=initial-exec -fno-plt)
set_target_properties(laptime_c PROPERTIES
  EXPORT_NAME c
  OUTPUT_NAME laptime
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  INSTALL_RPATH $ORIGIN
  # As one unit it builds much sooner, and its calls inline across files.
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0)
set_property(GLOBAL APPEND PROPERTY LAPTIME_LIBRARIES laptime_c)

# liblaptime loads these when a program first names a stream.
foreach(vendor IN LISTS LAPTIME_GPU_VENDORS)
  set(module laptime_c_${vendor})
  add_library(${module} MODULE gpu/module.cpp ../executors/src/backends/fork_safety.cpp
              $<TARGET_OBJECTS:laptime_gpu_runtime_${vendor}>)
  laptime_bindings_options(${module})
  # Lets the linker drop fork_safety.cpp's one call to OpenMP, whose loading can pin threads.
  target_compile_options(${module} PRIVATE -ffunction-sections)
  target_link_libraries(${module} PRIVATE
    laptime_${vendor}_headers ${LAPTIME_${vendor}_RUNTIME} fmt::fmt)
  set_target_properties(${module} PROPERTIES
    PREFIX ""
    OUTPUT_NAME ${vendor}
    LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:laptime_c>/${module_folder}
    INSTALL_RPATH $ORIGIN/..)
  add_dependencies(laptime_c ${module})
  install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${module_folder})
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/FortranModule.cmake)
laptime_add_fortran_module(${CMAKE_CURRENT_SOURCE_DIR}/fortran/laptime.f90)

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(laptime.pc.in laptime.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/laptime.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES include/laptime/laptime.h fortran/laptime.f90 fortran/laptime_h.inc
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/laptime)
