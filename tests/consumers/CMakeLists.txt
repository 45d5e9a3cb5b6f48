# A user's project. WAY says how it gets gtest_parallel, and FROM from where.
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)
include(CTest)
include(FetchContent)
include(GoogleTest)

if(OWN_GOOGLETEST)
  set(INSTALL_GTEST OFF CACHE BOOL "")
  add_subdirectory("${OWN_GOOGLETEST}" googletest EXCLUDE_FROM_ALL)
  find_package(absl CONFIG REQUIRED)
  find_package(nlohmann_json CONFIG REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(own_re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
  add_library(re2::re2 ALIAS PkgConfig::own_re2)
  # Makes it an error to look for another copy of any of them.
  foreach(package GTest absl nlohmann_json PkgConfig)
    set(CMAKE_DISABLE_FIND_PACKAGE_${package} ON)
  endforeach()
endif()

if(WAY STREQUAL find_package)
  find_package(gtest_parallel 0.1 REQUIRED PATHS "${FROM}")
elseif(WAY STREQUAL add_subdirectory)
  add_subdirectory("${FROM}" gtest_parallel)
elseif(WAY STREQUAL FetchContent)
  FetchContent_Declare(gtest_parallel GIT_REPOSITORY "${FROM}" GIT_TAG main)
  FetchContent_MakeAvailable(gtest_parallel)
endif()

add_executable(suite_test suite_test.cc)
target_link_libraries(suite_test PRIVATE gtest_parallel::main)
gtest_discover_tests(suite_test TEST_PREFIX discovered. DISCOVERY_TIMEOUT 300)
gtest_parallel_add_test(suite_test ${MORE_ARGUMENTS} JOBS 3
  ARGS --gtest_output=xml:suite.xml PROPERTIES LABELS whole)

add_executable(own_main_test own_main_test.cc)
target_link_libraries(own_main_test PRIVATE gtest_parallel::gtest_parallel)
gtest_parallel_add_test(own_main_test NAME own_main)
