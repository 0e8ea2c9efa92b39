# The two libraries that `laptime run` loads into a program. Both need nothing but the C library,
# since the program may bring a C++ runtime, a GPU runtime or an MPI of its own.

function(laptime_attach_options target)
  laptime_compile_options(${target})
  target_include_directories(${target} PRIVATE src)
  # A sanitizer's runtime cannot be loaded into another program.
  target_compile_options(${target} PRIVATE -fno-sanitize=all -ffunction-sections -fdata-sections)
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON DEFINE_SYMBOL "")
endfunction()

function(laptime_add_attach_module target)
  add_library(${target} MODULE ${ARGN})
  laptime_attach_options(${target})
  target_link_options(${target} PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc
    LINKER:--gc-sections LINKER:--as-needed LINKER:--exclude-libs,ALL LINKER:-z,defs LINKER:-z,now)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${LAPTIME_BUILT_MODULES} SKIP_BUILD_RPATH ON)
  install(TARGETS ${target} LIBRARY DESTINATION ${LAPTIME_MODULE_FOLDER})
endfunction()

laptime_add_attach_module(laptime_audit
  src/interposer/auditor.cpp src/interposer/stubs.cpp src/interposer/wanted.cpp
  src/blas/names.cpp
  src/kokkos/names.cpp src/mpi/names.cpp src/petsc/names.cpp src/ranges/names.cpp
  src/process/names.cpp)
# Unless it is optimised, a stub is a frame of its own, which older unwinders cannot find.
target_compile_options(laptime_audit PRIVATE -O2 -fno-exceptions)

function(laptime_attached_code_options target)
  target_include_directories(${target} PRIVATE
    ${PROJECT_SOURCE_DIR}/profiling/include ${PROJECT_SOURCE_DIR}/profiling/src)
  target_compile_definitions(${target} PRIVATE LAPTIME_ATTACHED_COPY)
  target_link_libraries(${target} PRIVATE fmt::fmt-header-only nlohmann_json::nlohmann_json)
  target_compile_options(${target} PRIVATE -ftls-model=initial-exec -fno-plt -fno-tree-slp-vectorize)
endfunction()

# A private copy of the profiling library, without what only reads or compares profiles.
get_target_property(profiling_sources laptime_profiling SOURCES)
list(FILTER profiling_sources EXCLUDE REGEX "/(json_document|json_reader|c_interface|complain|roctx)[.]cpp$|diff")
add_library(laptime_attach_profiling OBJECT ${profiling_sources} src/session/replacements.cpp)
laptime_attach_options(laptime_attach_profiling)
laptime_attached_code_options(laptime_attach_profiling)
set_target_properties(laptime_attach_profiling PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 24 EXPORT_COMPILE_COMMANDS OFF)

laptime_add_attach_module(laptime_attach
  src/interposer/entries.cpp src/interposer/real_symbols.cpp
  src/session/library_call.cpp src/session/session.cpp src/session/shapes.cpp
  src/blas/calls.cpp src/blas/decoder.cpp src/blas/library_threads.cpp
  src/kokkos/calls.cpp src/kokkos/kernel_names.cpp src/kokkos/tool.cpp
  src/mpi/calls.cpp
  src/petsc/calls.cpp src/petsc/listener.cpp src/petsc/regions.cpp
  src/ranges/calls.cpp src/ranges/nested.cpp src/ranges/nvtx.cpp src/ranges/overlapping.cpp
  src/process/calls.cpp)
laptime_attached_code_options(laptime_attach)
target_link_libraries(laptime_attach PRIVATE laptime_attach_profiling Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(laptime_attach PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete)
set_target_properties(laptime_attach PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_source_files_properties(src/interposer/entries.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-exceptions;-fasynchronous-unwind-tables" SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(src/gpu)
