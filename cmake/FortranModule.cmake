# Defines laptime::fortran if the project has enabled Fortran. A module file suits one compiler only,
# so the project's own compiles `source`. Also part of the installed package.
function(laptime_add_fortran_module source)
  if(NOT CMAKE_Fortran_COMPILER_LOADED OR TARGET laptime::fortran)
    return()
  endif()
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/laptime_fortran)
  file(MAKE_DIRECTORY ${modules})
  add_library(laptime_fortran STATIC EXCLUDE_FROM_ALL ${source})
  # Optimised in any build type, as its cost is part of every region's.
  target_compile_options(laptime_fortran PRIVATE -O2 $<$<Fortran_COMPILER_ID:GNU>:-fno-plt>)
  target_include_directories(laptime_fortran INTERFACE ${modules})
  target_link_libraries(laptime_fortran PUBLIC laptime::c)
  set_target_properties(laptime_fortran PROPERTIES
    Fortran_FORMAT FREE Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
  # Imported and not an alias, so that a project can export its own targets that link it.
  add_library(laptime::fortran INTERFACE IMPORTED GLOBAL)
  target_link_libraries(laptime::fortran INTERFACE laptime_fortran)
endfunction()
