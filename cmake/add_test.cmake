# gtest_parallel_add_test(<target> [NAME <name>] [JOBS <count>]
#                         [WORKING_DIRECTORY <folder>] [ARGS <argument>...]
#                         [PROPERTIES <name> <value>...])
#
# Registers a binary that links gtest_parallel as one CTest test, by default
# under the target's name. With JOBS it runs that many workers, and `ctest -j`
# counts it as that many processors. Without, it uses the cores that it has tests
# for, and reserves one. A TIMEOUT property becomes a slightly shorter
# --parallel_run_timeout, so that the run can say what hung.
function(gtest_parallel_add_test target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;JOBS;WORKING_DIRECTORY" "ARGS;PROPERTIES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "gtest_parallel_add_test(${target}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME "${target}")
  endif()
  set(flags "")
  set(processors 1)
  if(DEFINED arg_JOBS)
    if(NOT arg_JOBS MATCHES "^[1-9][0-9]*$")
      message(FATAL_ERROR
        "gtest_parallel_add_test(${target}): JOBS must be 1 or more, not '${arg_JOBS}'")
    endif()
    set(processors "${arg_JOBS}")
    list(APPEND flags "--parallel_jobs=${arg_JOBS}")
  endif()
  if(";${arg_PROPERTIES};" MATCHES ";TIMEOUT;([0-9]+)\\.?([0-9]*);")
    string(SUBSTRING "${CMAKE_MATCH_2}000" 0 3 thousandths)
    math(EXPR limit "${CMAKE_MATCH_1} * 1000 + 1${thousandths} - 1000")
    # A fifth of it, up to 5 s, is left for stacks and reports.
    math(EXPR margin "${limit} / 5")
    if(margin GREATER 5000)
      set(margin 5000)
    endif()
    math(EXPR limit "${limit} - ${margin}")
    if(limit GREATER 0)
      list(APPEND flags "--parallel_run_timeout=${limit}ms")
    endif()
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  add_test(NAME "${arg_NAME}"
    COMMAND "${target}" ${flags} ${arg_ARGS}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}")
  set_tests_properties("${arg_NAME}" PROPERTIES PROCESSORS "${processors}" ${arg_PROPERTIES})
endfunction()
