# Has a project's target `test` run gtest_parallel_ctest. That target starts
# CMake's own ctest by its path, so configure the project with
#
#   -DCMAKE_CTEST_ARGUMENTS="-S;<this file>"
#
# CTest then runs this script in place of the tests, and the script passes the
# rest of CTest's command line on to the link `ctest` beside it.

cmake_minimum_required(VERSION 3.18...4.0)
set(CTEST_RUN_CURRENT_SCRIPT OFF)

# CTest does not tell a script its arguments, but Linux does.
set(bytes "")
if(EXISTS /proc/self/cmdline)
  file(READ /proc/self/cmdline hex HEX)
  string(REGEX MATCHALL ".." bytes "${hex}")
else()
  message("gtest_parallel: on this system CTest's arguments are lost, so all tests run")
endif()

# Only code that names each argument passes on empty ones and semicolons.
set(code "")
set(count 0)
set(word "")
set(is_left_out ON)  # CTest's own name.
foreach(byte IN LISTS bytes)
  if(NOT byte STREQUAL "00")
    math(EXPR number "0x${byte}")
    string(ASCII ${number} character)
    string(APPEND word "${character}")
    continue()
  endif()
  if(is_left_out)
    set(is_left_out OFF)
  elseif(word STREQUAL "-S")
    set(is_left_out ON)
  else()
    math(EXPR count "${count} + 1")
    set(word${count} "${word}")
    string(APPEND code " \"\${word${count}}\"")
  endif()
  set(word "")
endforeach()

cmake_language(EVAL CODE
  "execute_process(RESULT_VARIABLE status COMMAND \"\${CMAKE_CURRENT_LIST_DIR}/ctest\" ${code})")
if(NOT status EQUAL 0)
  message(FATAL_ERROR "gtest_parallel_ctest has ended with ${status}")
endif()
