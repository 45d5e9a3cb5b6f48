# GoogleTest's own suites, compiled from the sources of the installed version.

find_path(GTEST_PARALLEL_GOOGLETEST_SOURCES googletest/test/gtest_all_test.cc
  PATHS /usr/src/googletest NO_DEFAULT_PATH REQUIRED
  DOC "The sources of the GoogleTest that is linked")
set(gtest "${GTEST_PARALLEL_GOOGLETEST_SOURCES}/googletest")
set(gmock "${GTEST_PARALLEL_GOOGLETEST_SOURCES}/googlemock")

function(compile_real_suite name)
  compile_fixture(${name} ${ARGN})
  target_include_directories(${name}_objects SYSTEM PRIVATE "${gtest}" "${gmock}")
  target_compile_options(${name}_objects PRIVATE -w -g0)
  set_target_properties(${name}_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

file(GLOB samples "${gtest}/samples/sample[124].cc" "${gtest}/samples/sample[1-8]_unittest.cc")
compile_real_suite(samples ${samples})
compile_real_suite(death_tests "${gtest}/test/googletest-death-test-test.cc")
compile_real_suite(gtest_all_test "${gtest}/test/gtest_all_test.cc")
foreach(name samples death_tests gtest_all_test)
  link_fixture(${name} linked ${name}_objects)
  link_fixture(${name} stock ${name}_objects)
endforeach()

compile_real_suite(gmock_all_test "${gmock}/test/gmock_all_test.cc")
link_fixture(gmock_all_test stock gmock_all_test_objects)

compile_real_suite(param_tests
  "${gtest}/test/googletest-param-test-test.cc" "${gtest}/test/googletest-param-test2-test.cc")
target_compile_options(param_tests_objects PRIVATE
  -include "${CMAKE_CURRENT_SOURCE_DIR}/redirect_main.h")
target_compile_definitions(param_tests_objects PRIVATE REDIRECT_MAIN)
foreach(way linked stock)
  compile_fixture(redirect_${way} redirect_main.cc)
  link_fixture(param_tests ${way} param_tests_objects redirect_${way}_objects OWN_MAIN)
endforeach()
target_compile_definitions(redirect_stock_objects PRIVATE STOCK_MAIN)
