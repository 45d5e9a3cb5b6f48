set(GTEST_PARALLEL_ABSEIL status statusor strings str_format time symbolize stacktrace)
set(GTEST_PARALLEL_ABSEIL ${GTEST_PARALLEL_ABSEIL} PARENT_SCOPE)
list(TRANSFORM GTEST_PARALLEL_ABSEIL PREPEND absl:: OUTPUT_VARIABLE abseil)

# What code needs to include the library's private headers.
add_library(gtest_parallel_internal INTERFACE)
target_include_directories(gtest_parallel_internal INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(gtest_parallel_internal INTERFACE
  GTest::gmock GTest::gtest ${abseil} gtest_parallel::re2 nlohmann_json::nlohmann_json)

function(_gtest_parallel_objects name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE gtest_parallel_internal)
endfunction()

# A whole library. Its variants differ only in the two object libraries named.
function(_gtest_parallel_library name os runner)
  add_library(${name} STATIC ${ARGN}
    $<TARGET_OBJECTS:gtest_parallel_objects> $<TARGET_OBJECTS:${os}> $<TARGET_OBJECTS:${runner}>)
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
  target_compile_features(${name} PUBLIC cxx_std_17)
  target_link_libraries(${name}
    PUBLIC GTest::gmock GTest::gtest
    PRIVATE ${abseil} gtest_parallel::re2 ${CMAKE_DL_LIBS})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
list(FILTER sources EXCLUDE REGEX "(_test|_testing|^main|^bridge/runner_.*_api)\\.cc$")
set(os_sources ${sources})
list(FILTER os_sources INCLUDE REGEX "^os/")
list(FILTER sources EXCLUDE REGEX "^os/")

_gtest_parallel_objects(gtest_parallel_objects ${sources})
_gtest_parallel_objects(gtest_parallel_os ${os_sources})
_gtest_parallel_objects(gtest_parallel_private_runner bridge/runner_private_api.cc)
_gtest_parallel_objects(gtest_parallel_public_runner bridge/runner_public_api.cc)
_gtest_parallel_objects(gtest_parallel_main_object main.cc)

set(runner gtest_parallel_private_runner)
if(GTEST_PARALLEL_PUBLIC_API_ONLY)
  set(runner gtest_parallel_public_runner)
endif()

_gtest_parallel_library(gtest_parallel gtest_parallel_os ${runner})
add_library(gtest_parallel::gtest_parallel ALIAS gtest_parallel)

add_library(gtest_parallel_main STATIC $<TARGET_OBJECTS:gtest_parallel_main_object>)
target_link_libraries(gtest_parallel_main PUBLIC gtest_parallel)
set_target_properties(gtest_parallel_main PROPERTIES EXPORT_NAME main)
add_library(gtest_parallel::main ALIAS gtest_parallel_main)

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  _gtest_parallel_objects(gtest_parallel_posix_os ${os_sources})
  target_compile_definitions(gtest_parallel_posix_os PRIVATE GTEST_PARALLEL_POSIX_ONLY)
  _gtest_parallel_library(gtest_parallel_posix
    gtest_parallel_posix_os ${runner} EXCLUDE_FROM_ALL)
  _gtest_parallel_library(gtest_parallel_public_api
    gtest_parallel_os gtest_parallel_public_runner EXCLUDE_FROM_ALL)
endif()
