# The libraries that gtest_parallel links, for its own build and for its
# installed package. Targets that the enclosing project already has are used.
# If one cannot be had, _gtest_parallel_lack says which, and what to do.

set(_gtest_parallel_lack "")
macro(_gtest_parallel_needs)
  string(CONCAT _gtest_parallel_lack "gtest_parallel needs " ${ARGN})
endmacro()

if(NOT TARGET GTest::gtest)
  find_package(GTest CONFIG QUIET)
endif()
if(NOT TARGET GTest::gtest)
  _gtest_parallel_needs("GoogleTest. Install it (libgtest-dev and libgmock-dev), or add it to the "
    "project first.")
  return()
endif()
if(NOT TARGET GTest::gmock)
  _gtest_parallel_needs("GoogleMock, and this GoogleTest has no GTest::gmock. Install GoogleMock, "
    "or build GoogleTest with BUILD_GMOCK=ON.")
  return()
endif()

# An installed GoogleTest states its version in a variable, and one that the
# project builds in a property.
get_target_property(_gtest_parallel_googletest GTest::gtest VERSION)
if(NOT _gtest_parallel_googletest)
  set(_gtest_parallel_googletest "${GTest_VERSION}")
endif()
if(_gtest_parallel_googletest AND _gtest_parallel_googletest VERSION_LESS 1.12)
  _gtest_parallel_needs("GoogleTest 1.12 or newer, and this is ${_gtest_parallel_googletest}. "
    "Update it, or leave the tests as they are and run them with gtest_parallel_run.")
  return()
endif()

if(NOT TARGET absl::strings)
  find_package(absl CONFIG QUIET)
endif()
if(NOT TARGET absl::strings)
  _gtest_parallel_needs("Abseil. Install it (libabsl-dev), or add it to the project first.")
  return()
endif()

if(TARGET gtest_parallel::re2)
  return()
endif()
if(NOT TARGET re2::re2)
  find_package(re2 CONFIG QUIET)
endif()
set(_gtest_parallel_re2 re2::re2)
if(NOT TARGET re2::re2)
  # Debian's RE2 has no CMake package.
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(gtest_parallel_re2 QUIET IMPORTED_TARGET re2)
  endif()
  set(_gtest_parallel_re2 PkgConfig::gtest_parallel_re2)
endif()
if(NOT TARGET ${_gtest_parallel_re2})
  _gtest_parallel_needs("RE2. Install it (libre2-dev and pkg-config), or add it to the project "
    "first.")
  return()
endif()
add_library(gtest_parallel::re2 INTERFACE IMPORTED)
target_link_libraries(gtest_parallel::re2 INTERFACE ${_gtest_parallel_re2})
