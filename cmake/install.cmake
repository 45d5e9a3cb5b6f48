# The installed package. It names none of its own files by a whole path, so it
# can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(cmake_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gtest_parallel")
set(pkgconfig_folder "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
set(staging "${PROJECT_BINARY_DIR}/package_files")

install(TARGETS gtest_parallel_merge gtest_parallel_run EXPORT programs)
install(FILES $<TARGET_FILE_DIR:gtest_parallel_run>/gtest_parallel_ctest TYPE BIN)
file(RELATIVE_PATH to_ctest "${CMAKE_INSTALL_FULL_LIBEXECDIR}/gtest_parallel"
  "${CMAKE_INSTALL_FULL_BINDIR}/gtest_parallel_ctest")
file(MAKE_DIRECTORY "${staging}")
file(CREATE_LINK "${to_ctest}" "${staging}/ctest" SYMBOLIC)
install(FILES "${staging}/ctest" cmake/make_test.cmake
  DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/gtest_parallel")
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN contributing EXCLUDE)
install(EXPORT programs NAMESPACE gtest_parallel:: DESTINATION "${cmake_folder}")
install(TARGETS gtest_parallel gtest_parallel_main gtest_parallel_engine)
set(has_unsealed_engine OFF)
if(TARGET gtest_parallel_unsealed_engine)
  set(has_unsealed_engine ON)
  install(TARGETS gtest_parallel_unsealed_engine)
endif()
install(FILES gtest_parallel/gtest_parallel.h
  DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/gtest_parallel")
install(DIRECTORY gtest_parallel/bridge
  DESTINATION "${CMAKE_INSTALL_DATADIR}/gtest_parallel/gtest_parallel" PATTERN BUILD.bazel EXCLUDE)

set(engine_type STATIC)
set(engine_file libgtest_parallel_engine.a)
set(engine_libraries ${system_libraries})
if(BUILD_SHARED_LIBS)
  set(engine_type SHARED)
  set(engine_file libgtest_parallel_engine${CMAKE_SHARED_LIBRARY_SUFFIX})
elseif(NOT is_sealed)
  # Twice, as the order of archives matters.
  list(PREPEND engine_libraries ${parts} ${parts})
endif()
set(from "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/gtest_parallel")
file(RELATIVE_PATH to_sources "${from}" "${CMAKE_INSTALL_FULL_DATADIR}/gtest_parallel")
file(RELATIVE_PATH to_headers "${from}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/gtest_parallel-config.cmake.in "${staging}/gtest_parallel-config.cmake" @ONLY)
write_basic_package_version_file("${staging}/gtest_parallel-config-version.cmake"
  COMPATIBILITY SameMajorVersion)
install(FILES cmake/add_test.cmake cmake/bundled.cmake cmake/clash.cmake cmake/googletest.cmake
  "${staging}/gtest_parallel-config.cmake" "${staging}/gtest_parallel-config-version.cmake"
  DESTINATION "${cmake_folder}")

file(RELATIVE_PATH pc_includedir
  "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM engine_libraries REPLACE "^([a-z]+)$" "-l\\1" OUTPUT_VARIABLE pc_libraries)
list(JOIN pc_libraries " " pc_libraries)
foreach(name gtest_parallel gtest_parallel_main)
  configure_file(cmake/${name}.pc.in "${staging}/${name}.pc" @ONLY)
  install(FILES "${staging}/${name}.pc" DESTINATION "${pkgconfig_folder}")
endforeach()

# A second archive has the programs alone, which need no library.
if(TARGET gtest_parallel_static_run)
  set(alone COMPONENT programs EXCLUDE_FROM_ALL)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY OUTPUT_QUIET ERROR_VARIABLE warnings
    COMMAND [[${CMAKE_COMMAND}]] --build [[${PROJECT_BINARY_DIR}]] --config \"\${CMAKE_INSTALL_CONFIG_NAME}\"
    --target gtest_parallel_static_run gtest_parallel_static_merge)" ${alone})
  install(TARGETS gtest_parallel_static_run gtest_parallel_static_merge RUNTIME ${alone})
  install(FILES $<TARGET_FILE_DIR:gtest_parallel_run>/gtest_parallel_ctest TYPE BIN ${alone})
  install(FILES "${staging}/ctest" cmake/make_test.cmake
    DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/gtest_parallel" ${alone})
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_ARCHIVE_UNSPECIFIED_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME})
set(CPACK_ARCHIVE_PROGRAMS_FILE_NAME
  ${CPACK_ARCHIVE_UNSPECIFIED_FILE_NAME}-${CMAKE_SYSTEM_PROCESSOR}-programs)
set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_VENDOR "${PROJECT_NAME}")
set(CPACK_PACKAGE_CONTACT "${PROJECT_NAME}")
set(CPACK_PACKAGE_DESCRIPTION
  "Runs a GoogleTest binary's tests in worker processes, and contains their crashes.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_NAME gtest-parallel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libgmock-dev, libgtest-dev")
if(NOT is_sealed)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libabsl-dev, libre2-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
