# What has been released must keep working: its interface, and the profiles that it saved.

target_sources(laptime_tests PRIVATE saved_profile_test.cpp)
configure_file(profile-version-1.json ${PROJECT_BINARY_DIR}/bin/profile-version-1.json COPYONLY)

add_executable(release_consumer consumer.cpp)
laptime_compile_options(release_consumer)
target_compile_options(release_consumer PRIVATE -O0)
target_link_libraries(release_consumer PRIVATE laptime::laptime)
add_test(NAME ReleaseTests.AProgramWrittenForVersion0.1Works COMMAND release_consumer)
