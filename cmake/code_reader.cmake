# What gtest_parallel_run reads machine code with, for --parallel_only_changed.
# No test binary gets any of it. It sets:
#
#   code_sources       of gtest_parallel/code
#   code_headers       a target with the folders that those include from
#   code_libraries     and code_link_options, for the program

set(code_sources code/no_reader.cc)
foreach(name headers libraries link_options)
  set(code_${name} "")
endforeach()
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

find_path(GTEST_PARALLEL_CAPSTONE_HEADERS capstone.h PATH_SUFFIXES capstone)
find_library(GTEST_PARALLEL_CAPSTONE NAMES libcapstone.a capstone)
find_path(GTEST_PARALLEL_XXHASH_HEADERS xxhash.h)
if(NOT (GTEST_PARALLEL_CAPSTONE_HEADERS AND GTEST_PARALLEL_CAPSTONE AND GTEST_PARALLEL_XXHASH_HEADERS))
  message(STATUS "gtest_parallel: without libcapstone-dev and libxxhash-dev, "
    "--parallel_only_changed will compare whole programs, not functions")
  return()
endif()

file(GLOB code_sources CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/gtest_parallel"
  "${PROJECT_SOURCE_DIR}/gtest_parallel/code/*.cc")
list(REMOVE_ITEM code_sources code/no_reader.cc)
set(code_headers gtest_parallel_code_headers)
add_library(${code_headers} INTERFACE)
target_include_directories(${code_headers} SYSTEM INTERFACE
  "${GTEST_PARALLEL_CAPSTONE_HEADERS}" "${GTEST_PARALLEL_XXHASH_HEADERS}")
set(code_libraries "${GTEST_PARALLEL_CAPSTONE}")
# Otherwise every start would pay for relocating the 77,000 pointers in its tables.
set(code_link_options -no-pie)
