add_executable(gtest_parallel_merge merge_main.cc)
target_link_libraries(gtest_parallel_merge PRIVATE gtest_parallel gtest_parallel_internal)
set_target_properties(gtest_parallel_merge PROPERTIES EXPORT_NAME merge)
add_executable(gtest_parallel::merge ALIAS gtest_parallel_merge)

file(GLOB sources CONFIGURE_DEPENDS wrapper/*.cc)
list(FILTER sources EXCLUDE REGEX "(_test|_testing|/main)\\.cc$")
add_library(gtest_parallel_wrapper STATIC ${sources})
target_link_libraries(gtest_parallel_wrapper PUBLIC gtest_parallel gtest_parallel_internal)

add_executable(gtest_parallel_run wrapper/main.cc)
target_link_libraries(gtest_parallel_run PRIVATE gtest_parallel_wrapper)
set_target_properties(gtest_parallel_run PROPERTIES EXPORT_NAME run)
add_executable(gtest_parallel::run ALIAS gtest_parallel_run)
