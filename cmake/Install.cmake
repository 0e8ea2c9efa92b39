include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/laptime)
get_property(libraries GLOBAL PROPERTY LAPTIME_LIBRARIES)
install(TARGETS ${libraries} EXPORT laptime)
install(EXPORT laptime NAMESPACE laptime:: FILE laptimeTargets.cmake DESTINATION ${package_dir})

configure_package_config_file(cmake/laptimeConfig.cmake.in laptimeConfig.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(laptimeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/laptimeConfig.cmake
              ${PROJECT_BINARY_DIR}/laptimeConfigVersion.cmake cmake/FortranModule.cmake
              cmake/HipLibraries.cmake
        DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES /[.]git/ ^${PROJECT_SOURCE_DIR}/build/ /node_modules/)
  include(CPack)
endif()
