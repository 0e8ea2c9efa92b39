target_sources(laptime_tests PRIVATE environment_test.cpp long_job_test.cpp process_test.cpp)
get_target_property(library_type laptime_profiling TYPE)
string(COMPARE EQUAL ${library_type} STATIC_LIBRARY has_plugins)
target_compile_definitions(laptime_tests PRIVATE
  LAPTIME_HAS_CLI=$<BOOL:${LAPTIME_BUILD_CLI}> LAPTIME_HAS_PLUGINS=${has_plugins})

add_executable(unaware_program unaware_program.cpp)
laptime_compile_options(unaware_program)
target_link_libraries(unaware_program PRIVATE laptime::executors)

add_executable(scenario_program long_job_scenarios.cpp process_scenarios.cpp scenario_program.cpp)
laptime_compile_options(scenario_program)
target_compile_options(scenario_program PRIVATE -O0)
target_link_libraries(scenario_program PRIVATE laptime::profiling Threads::Threads ${CMAKE_DL_LIBS})

if(NOT has_plugins)
  return()
endif()
foreach(visibility default hidden)
  foreach(name a b)
    set(target plugin_${visibility}_${name})
    add_library(${target} MODULE plugin.cpp)
    laptime_compile_options(${target})
    target_link_libraries(${target} PRIVATE laptime::profiling)
    set_target_properties(${target} PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:scenario_program>/plugins
      PREFIX "" OUTPUT_NAME ${visibility}_${name} CXX_VISIBILITY_PRESET ${visibility})
    if(visibility STREQUAL "hidden")
      target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
    endif()
  endforeach()
endforeach()
