# gtest_parallel_add_test(<target> [NAME <name>] [JOBS <count>]
#                         [WORKING_DIRECTORY <folder>] [ARGS <argument>...]
#                         [PROPERTIES <name> <value>...])
#
# Registers a binary that links gtest_parallel as one CTest test. The binary
# runs JOBS workers, and `ctest -j` counts it as that many processors. NAME
# defaults to the target's, and JOBS to the cores of the configuring machine.
function(gtest_parallel_add_test target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;JOBS;WORKING_DIRECTORY" "ARGS;PROPERTIES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "gtest_parallel_add_test(${target}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME "${target}")
  endif()
  if(NOT DEFINED arg_JOBS)
    cmake_host_system_information(RESULT arg_JOBS QUERY NUMBER_OF_LOGICAL_CORES)
  endif()
  if(NOT arg_JOBS MATCHES "^[1-9][0-9]*$")
    message(FATAL_ERROR
      "gtest_parallel_add_test(${target}): JOBS must be 1 or more, not '${arg_JOBS}'")
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  add_test(NAME "${arg_NAME}"
    COMMAND "${target}" "--parallel_jobs=${arg_JOBS}" ${arg_ARGS}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}")
  set_tests_properties("${arg_NAME}" PROPERTIES PROCESSORS "${arg_JOBS}" ${arg_PROPERTIES})
endfunction()
