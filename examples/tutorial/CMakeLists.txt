# The project of docs/tutorial.md. It knows nothing of gtest_parallel.
cmake_minimum_required(VERSION 3.21)
project(shop CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(GTest REQUIRED)
include(GoogleTest)
enable_testing()

add_executable(shop_test shop.cc shop_test.cc)
target_link_libraries(shop_test PRIVATE GTest::gtest_main)
gtest_discover_tests(shop_test)
