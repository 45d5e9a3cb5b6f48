# One binary for each folder's *_test.cc. They run under the stock main, so
# that a fault in gtest_parallel cannot hide itself.

add_custom_target(unit_tests)

file(GLOB folders LIST_DIRECTORIES ON gtest_parallel/* tests/simulation)
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*_test.cc" "${folder}/*_testing.cc")
  if(NOT sources)
    continue()
  endif()
  get_filename_component(name "${folder}" NAME)
  add_executable(${name}_test ${sources})
  _gtest_parallel_compile_as_one(${name}_test)
  target_link_libraries(${name}_test PRIVATE
    gtest_parallel_internal gtest_parallel_headers GTest::gtest_main GTest::gmock)
  add_test(NAME ${name}_test COMMAND ${name}_test)
  add_dependencies(unit_tests ${name}_test)
endforeach()
