# Programs and libraries that know nothing of laptime, to be run under it.

add_custom_target(laptime_subjects)

function(laptime_subject_options target)
  laptime_compile_options(${target})
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/subjects
    BUILD_RPATH $ORIGIN/subjects BUILD_RPATH_USE_ORIGIN ON)
  add_dependencies(laptime_subjects ${target})
endfunction()

# Each library adds its own mark to a dot product, which shows whose function was called.
function(laptime_add_tiny_blas name mark)
  add_library(tiny_blas_${name} SHARED tiny_blas.cpp)
  laptime_subject_options(tiny_blas_${name})
  target_compile_definitions(tiny_blas_${name} PRIVATE MARK=${mark})
  # Clang would otherwise call the library's own xerbla, and never the program's.
  target_compile_options(tiny_blas_${name} PRIVATE -fsemantic-interposition)
  target_link_options(tiny_blas_${name} PRIVATE ${ARGN})
  add_library(caller_${name} SHARED caller.cpp)
  laptime_subject_options(caller_${name})
  target_link_libraries(caller_${name} PRIVATE tiny_blas_${name} Threads::Threads)
endfunction()

laptime_add_tiny_blas(plain 0)
laptime_add_tiny_blas(other 100 LINKER:--hash-style=sysv)
laptime_add_tiny_blas(versioned 200 LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions.map)

function(laptime_add_linked_subject name library)
  add_executable(linked_${name} linked.cpp)
  laptime_subject_options(linked_${name})
  target_link_libraries(linked_${name} PRIVATE tiny_blas_${library})
  target_compile_options(linked_${name} PRIVATE ${ARGN})
endfunction()

laptime_add_linked_subject(lazily plain)
laptime_add_linked_subject(to_versions versioned)
laptime_add_linked_subject(at_once plain)
target_link_options(linked_at_once PRIVATE LINKER:-z,now)
laptime_add_linked_subject(without_plt plain -fno-plt)
laptime_add_linked_subject(at_fixed_address plain -fno-pie)
target_link_options(linked_at_fixed_address PRIVATE -no-pie)

foreach(name loading_subject real_blas_subject process_subject)
  add_executable(${name} ${name}.cpp)
  laptime_subject_options(${name})
endforeach()
target_link_libraries(process_subject PRIVATE tiny_blas_plain Threads::Threads)

add_executable(laptime_linking_subject linking_laptime.cpp)
laptime_compile_options(laptime_linking_subject)
target_link_libraries(laptime_linking_subject PRIVATE laptime::executors tiny_blas_plain)
