cmake_minimum_required(VERSION 3.20)
project(gtest_parallel VERSION 0.1.0 LANGUAGES CXX)

find_package(GTest CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS gtest_parallel/*.cc)
list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cc$")
add_library(gtest_parallel STATIC ${sources})
target_compile_features(gtest_parallel PUBLIC cxx_std_17)
target_include_directories(gtest_parallel PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gtest_parallel PUBLIC GTest::gmock GTest::gtest
  absl::status absl::statusor absl::strings absl::str_format absl::time absl::symbolize
  PkgConfig::re2 nlohmann_json::nlohmann_json)
