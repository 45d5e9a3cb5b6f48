# GoogleTest, and the part of gtest_parallel that is compiled against it. Both
# this project's build and its installed package use this file.

include("${CMAKE_CURRENT_LIST_DIR}/bundled.cmake")

# Makes sure of GTest::gtest and GTest::gmock: the project's own, or else the
# system's. If they cannot be had, _gtest_parallel_lack says what to do.
macro(_gtest_parallel_find_googletest)
  set(_gtest_parallel_lack "")
  if(TARGET gtest AND TARGET gmock AND NOT TARGET GTest::gtest)
    add_library(GTest::gtest ALIAS gtest)
    add_library(GTest::gmock ALIAS gmock)
  elseif(NOT TARGET GTest::gtest)
    _gtest_parallel_take_bundled_googletest()
  endif()
  if(NOT TARGET GTest::gtest)
    find_package(GTest CONFIG QUIET)
  endif()
  if(NOT TARGET GTest::gtest)
    set(_gtest_parallel_lack
      "GoogleTest. Install it (libgtest-dev and libgmock-dev), or add it to the project first.")
  elseif(NOT TARGET GTest::gmock)
    set(_gtest_parallel_lack
      "GoogleMock. Install it (libgmock-dev), or build GoogleTest with BUILD_GMOCK=ON.")
  else()
    # One that the project builds states its version in a property, and an
    # installed one in a variable.
    get_target_property(_gtest_parallel_googletest GTest::gtest VERSION)
    if(NOT _gtest_parallel_googletest)
      set(_gtest_parallel_googletest "${GTest_VERSION}")
    endif()
    if(_gtest_parallel_googletest AND _gtest_parallel_googletest VERSION_LESS 1.12)
      string(CONCAT _gtest_parallel_lack
        "GoogleTest 1.12 or newer, and this is ${_gtest_parallel_googletest}. "
        "Update it, or leave the tests as they are and run them with gtest_parallel_run.")
    endif()
  endif()
endmacro()

# Compiles the target's sources as one file, in a fraction of the time.
function(_gtest_parallel_compile_as_one target)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

# Adds the static library `name`, from the sources under `root`. A program that
# links it gets `engine` too, and a shared library `engine_for_libraries`.
function(_gtest_parallel_add_bridge name root public_api_only engine engine_for_libraries)
  file(GLOB sources "${root}/gtest_parallel/bridge/*.cc")
  if(public_api_only)
    list(FILTER sources EXCLUDE REGEX "runner_private_api\\.cc$")
  else()
    list(FILTER sources EXCLUDE REGEX "runner_public_api\\.cc$")
  endif()
  add_library(${name} STATIC ${ARGN} ${sources})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET default)
  _gtest_parallel_compile_as_one(${name})
  target_compile_features(${name} PUBLIC cxx_std_17)
  target_include_directories(${name} PRIVATE "${root}")
  set(is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
  target_link_libraries(${name} PUBLIC GTest::gmock GTest::gtest
    INTERFACE "$<LINK_ONLY:$<IF:${is_program},${engine},${engine_for_libraries}>>")
  _gtest_parallel_refuse_second_googletest(${name})
endfunction()
