# The libraries that gtest_parallel links, for its own build and for its
# installed package. Targets that the enclosing project already has are used.

if(NOT TARGET GTest::gtest)
  find_package(GTest CONFIG REQUIRED)
endif()
if(NOT TARGET GTest::gmock)
  message(FATAL_ERROR "gtest_parallel needs GoogleMock, and this GoogleTest has no "
    "GTest::gmock. Install GoogleMock, or build GoogleTest with BUILD_GMOCK=ON.")
endif()

if(NOT TARGET absl::strings)
  find_package(absl CONFIG REQUIRED)
endif()

if(NOT TARGET gtest_parallel::re2)
  add_library(gtest_parallel::re2 INTERFACE IMPORTED)
  if(NOT TARGET re2::re2)
    find_package(re2 CONFIG QUIET)
  endif()
  if(TARGET re2::re2)
    target_link_libraries(gtest_parallel::re2 INTERFACE re2::re2)
  else()
    # Debian's RE2 has no CMake package.
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(gtest_parallel_re2 REQUIRED IMPORTED_TARGET re2)
    target_link_libraries(gtest_parallel::re2 INTERFACE PkgConfig::gtest_parallel_re2)
  endif()
endif()
