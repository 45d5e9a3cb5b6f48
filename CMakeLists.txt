cmake_minimum_required(VERSION 3.20)
project(gtest_parallel VERSION 0.1.0 LANGUAGES CXX)

option(BUILD_TESTING "Build the tests and the examples" ON)
option(GTEST_PARALLEL_WERROR "Treat the compiler's warnings as errors" OFF)

find_package(GTest CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion)
if(GTEST_PARALLEL_WERROR)
  add_compile_options(-Werror)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS gtest_parallel/*.cc)
list(FILTER sources EXCLUDE REGEX "(_test|_testing|/main|_api)\\.cc$")
add_library(gtest_parallel_objects OBJECT ${sources})
target_include_directories(gtest_parallel_objects PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gtest_parallel_objects PUBLIC GTest::gmock GTest::gtest
  absl::status absl::statusor absl::strings absl::str_format absl::time absl::symbolize
  PkgConfig::re2 nlohmann_json::nlohmann_json)

file(GLOB runner CONFIGURE_DEPENDS gtest_parallel/bridge/*_private_api.cc)
add_library(gtest_parallel STATIC ${runner})
target_link_libraries(gtest_parallel PUBLIC gtest_parallel_objects)

add_executable(gtest_parallel_merge tools/merge_main.cc)
target_link_libraries(gtest_parallel_merge PRIVATE gtest_parallel)
set_target_properties(gtest_parallel_merge PROPERTIES RUNTIME_OUTPUT_DIRECTORY tools)

foreach(folder model os config protocol core report)
  file(GLOB tests CONFIGURE_DEPENDS gtest_parallel/${folder}/*_test.cc gtest_parallel/${folder}/*_testing.cc)
  if(tests)
    add_executable(${folder}_test ${tests})
    target_link_libraries(${folder}_test PRIVATE gtest_parallel GTest::gtest_main)
  endif()
endforeach()
