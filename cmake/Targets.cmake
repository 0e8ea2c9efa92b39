# Gives one of laptime's own targets its language level and warnings.
function(laptime_compile_options target)
  target_compile_features(${target} PRIVATE cxx_std_17)
  set(warnings -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${LAPTIME_WERROR}>:-Werror>
      # Clang reports each `omp simd` loop that it leaves scalar, as under a sanitizer.
      $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")
endfunction()

# Shared libraries export only what is marked LAPTIME_EXPORT. The tests, benchmarks and fuzzers
# reach further in, so a build with any of them exports everything.
set(LAPTIME_HIDES_SYMBOLS OFF)
if(BUILD_SHARED_LIBS AND (LAPTIME_BUILD_TESTS OR LAPTIME_BUILD_BENCHMARKS OR LAPTIME_BUILD_FUZZERS))
  message(STATUS "laptime: the shared libraries export their internals, for tests and benchmarks")
elseif(BUILD_SHARED_LIBS)
  set(LAPTIME_HIDES_SYMBOLS ON)
endif()

# Options for a target whose code ends up in one of the libraries.
function(laptime_library_options target)
  laptime_compile_options(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  if(LAPTIME_HIDES_SYMBOLS)
    set_target_properties(${target} PROPERTIES
      CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  endif()
endfunction()

# Adds the library laptime::<name> from the current folder's include/ and src/.
function(laptime_add_library name)
  set(target laptime_${name})
  add_library(${target} ${ARGN})
  add_library(laptime::${name} ALIAS ${target})
  laptime_library_options(${target})
  target_compile_features(${target} PUBLIC cxx_std_17)
  if(BUILD_SHARED_LIBS)
    target_compile_definitions(${target} PUBLIC LAPTIME_SHARED)
  endif()
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    DEFINE_SYMBOL ""
    LINKER_LANGUAGE CXX
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH $ORIGIN
    INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(GLOBAL APPEND PROPERTY LAPTIME_LIBRARIES ${target})
  install(DIRECTORY include/ TYPE INCLUDE)
endfunction()

# Compiles sources of the current folder's library as the object library <target>, so that tests can
# link the very same objects to a simulated runtime instead of the vendor's.
function(laptime_add_objects target)
  add_library(${target} OBJECT ${ARGN})
  laptime_library_options(${target})
  target_include_directories(${target} PRIVATE src include)
  target_link_libraries(${target} PRIVATE
    laptime::profiling laptime_profiling_internals laptime_executors_internals fmt::fmt)
  target_compile_definitions(${target} PRIVATE ${LAPTIME_BACKEND_DEFINITIONS})
endfunction()
