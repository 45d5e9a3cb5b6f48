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

# Not in the system's folders unless the compiler looks there: it may have another C library.
set(places NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH
  HINTS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
find_path(gtest_parallel_capstone_headers capstone.h ${places} PATH_SUFFIXES capstone)
find_library(gtest_parallel_capstone NAMES libcapstone.a capstone ${places})
find_path(gtest_parallel_xxhash_headers xxhash.h ${places})
mark_as_advanced(gtest_parallel_capstone_headers gtest_parallel_capstone gtest_parallel_xxhash_headers)
if(NOT (gtest_parallel_capstone_headers AND gtest_parallel_capstone AND gtest_parallel_xxhash_headers))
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
  "${gtest_parallel_capstone_headers}" "${gtest_parallel_xxhash_headers}")
set(code_libraries "${gtest_parallel_capstone}")
# Otherwise every start would pay for relocating the 77,000 pointers in its tables.
set(code_link_options -no-pie)
