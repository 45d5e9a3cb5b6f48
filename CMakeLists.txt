cmake_minimum_required(VERSION 3.21)
file(STRINGS gtest_parallel/model/version.h version REGEX "kVersion")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(gtest_parallel VERSION ${version} LANGUAGES CXX
  DESCRIPTION "A parallel, crash-proof main for GoogleTest")

option(GTEST_PARALLEL_PUBLIC_API_ONLY
  "Use only GoogleTest's public API: one batch of tests a process" OFF)

option(GTEST_PARALLEL_SEAL
  "Take Abseil and RE2 into the library, under other names, where that can be done" ON)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and the examples" ON)
  option(GTEST_PARALLEL_WERROR "Treat the compiler's warnings as errors" OFF)
  option(GTEST_PARALLEL_FUZZ "Build all with sanitizers, and add the fuzzers (needs Clang)" OFF)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion)
  if(GTEST_PARALLEL_WERROR)
    add_compile_options(-Werror)
  endif()
  if(GTEST_PARALLEL_FUZZ)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
    add_link_options(-fsanitize=address,undefined)
  endif()
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
else()
  # The project's warnings are for its own code.
  add_compile_options(-w)
endif()

# A newer standard is kept, because Abseil's types can depend on it.
if(NOT CMAKE_CXX_STANDARD MATCHES "^2")
  set(CMAKE_CXX_STANDARD 17)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/dependencies.cmake)
include(cmake/archives.cmake)
include(cmake/code_reader.cmake)
include(cmake/add_test.cmake)
add_subdirectory(gtest_parallel)
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

include(cmake/install.cmake)

if(BUILD_TESTING)
  enable_testing()
  include(cmake/unit_tests.cmake)
  add_subdirectory(examples)
  add_subdirectory(tests)
  add_subdirectory(tools/benchmark EXCLUDE_FROM_ALL)
endif()

if(GTEST_PARALLEL_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
