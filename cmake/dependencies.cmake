# What the library is built on. Each is the enclosing project's, or else the
# system's. A subdirectory fetches what it finds in neither place.

include(FetchContent)
include(cmake/googletest.cmake)

function(_gtest_parallel_fetch name repository tag package)
  if(PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR "gtest_parallel needs ${name}. Install it (${package}).")
  endif()
  message(STATUS "gtest_parallel: fetching ${name} ${tag}, as there is no ${package}")
  # The folder that does not exist keeps FetchContent from adding all its targets.
  FetchContent_Declare(${name} GIT_REPOSITORY "https://github.com/${repository}.git"
    GIT_TAG ${tag} GIT_SHALLOW ON SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(BUILD_SHARED_LIBS OFF)
  set(ABSL_PROPAGATE_CXX_STD ON)
  set(RE2_BUILD_TESTING OFF)
  add_subdirectory("${${name}_SOURCE_DIR}" "${${name}_BINARY_DIR}" EXCLUDE_FROM_ALL)
endfunction()

_gtest_parallel_find_googletest()
if(NOT TARGET GTest::gtest)
  _gtest_parallel_fetch(googletest google/googletest v1.16.0 "libgtest-dev and libgmock-dev")
elseif(_gtest_parallel_lack)
  message(FATAL_ERROR "gtest_parallel needs ${_gtest_parallel_lack}")
endif()

set(uses_projects_libraries OFF)
if(TARGET absl::strings OR TARGET re2::re2)
  set(uses_projects_libraries ON)
endif()

if(NOT TARGET absl::strings)
  find_package(absl CONFIG QUIET)
endif()
if(NOT TARGET absl::strings)
  _gtest_parallel_fetch(absl abseil/abseil-cpp 20240722.0 libabsl-dev)
endif()

if(NOT TARGET re2::re2)
  find_package(re2 CONFIG QUIET)
endif()
set(libraries re2::re2)
if(NOT TARGET re2::re2)
  # Debian's RE2 has no CMake package.
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(gtest_parallel_re2 QUIET IMPORTED_TARGET re2)
  endif()
  if(TARGET PkgConfig::gtest_parallel_re2)
    set(libraries PkgConfig::gtest_parallel_re2)
  else()
    # One from before RE2 needed Abseil, so that it goes with any.
    _gtest_parallel_fetch(re2 google/re2 2022-06-01 "libre2-dev and pkg-config")
  endif()
endif()
foreach(name status statusor strings str_format time symbolize stacktrace)
  list(APPEND libraries absl::${name})
endforeach()

if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json CONFIG QUIET)
endif()
if(NOT TARGET nlohmann_json::nlohmann_json)
  _gtest_parallel_fetch(nlohmann_json nlohmann/json v3.11.3 nlohmann-json3-dev)
endif()

set(system_libraries -pthread ${CMAKE_DL_LIBS})
