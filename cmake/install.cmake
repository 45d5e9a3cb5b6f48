# The installed package. It names no absolute path, so it can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(cmake_folder "${CMAKE_INSTALL_LIBDIR}/cmake/gtest_parallel")
set(pkgconfig_folder "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
set(staging "${PROJECT_BINARY_DIR}/package_files")

set(programs gtest_parallel_merge gtest_parallel_run)
# Lets the programs find dependencies that lie outside the system's folders.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS gtest_parallel gtest_parallel_main ${programs} EXPORT gtest_parallel
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES gtest_parallel/gtest_parallel.h
  DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/gtest_parallel")

install(EXPORT gtest_parallel NAMESPACE gtest_parallel:: FILE targets.cmake
  DESTINATION "${cmake_folder}")
write_basic_package_version_file("${staging}/gtest_parallel-config-version.cmake"
  COMPATIBILITY SameMinorVersion)
install(FILES
  cmake/add_test.cmake
  cmake/dependencies.cmake
  cmake/gtest_parallel-config.cmake
  "${staging}/gtest_parallel-config-version.cmake"
  DESTINATION "${cmake_folder}")

file(RELATIVE_PATH pc_includedir
  "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN GTEST_PARALLEL_ABSEIL " absl_" pc_abseil)
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE pc_libraries)
foreach(name gtest_parallel gtest_parallel_main)
  configure_file(cmake/${name}.pc.in "${staging}/${name}.pc" @ONLY)
  install(FILES "${staging}/${name}.pc" DESTINATION "${pkgconfig_folder}")
endforeach()

set(CPACK_GENERATOR TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_VENDOR "${PROJECT_NAME}")
set(CPACK_PACKAGE_CONTACT "${PROJECT_NAME}")
set(CPACK_PACKAGE_DESCRIPTION
  "Runs a GoogleTest binary's tests in worker processes, and contains their crashes.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_NAME gtest-parallel)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libabsl-dev, libgmock-dev, libgtest-dev, libre2-dev, pkg-config")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
