# One binary for each folder's *_test.cc. They run under the stock main, so
# that a fault in gtest_parallel cannot hide itself.

add_custom_target(unit_tests)

function(add_unit_test folder library)
  file(GLOB tests CONFIGURE_DEPENDS ${folder}/*_test.cc)
  file(GLOB helpers CONFIGURE_DEPENDS ${folder}/*_testing.cc)
  if(NOT tests)
    return()
  endif()
  get_filename_component(name ${folder} NAME)
  add_executable(${name}_test ${tests} ${helpers})
  target_link_libraries(${name}_test PRIVATE GTest::gtest_main ${library} gtest_parallel_internal)
  add_test(NAME ${name}_test COMMAND ${name}_test)
  add_dependencies(unit_tests ${name}_test)
endfunction()

foreach(layer model os config protocol core report bridge worker coordinator)
  add_unit_test(gtest_parallel/${layer} gtest_parallel)
endforeach()
add_unit_test(tools/wrapper gtest_parallel_wrapper)
